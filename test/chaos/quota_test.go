package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheRulesForLimits(t *testing.T) {
	two := quota{users: []string{"task"}, most: 2}
	rate := quota{users: []string{"task"}, most: 2, period: 2 * time.Second}
	threeAtOnce := func(s *script) {
		s.complete(0, 1, 1, 6)
		s.complete(1, 1, 1.1, 6)
		s.complete(2, 1, 5, 6)
	}
	for name, c := range map[string]struct {
		quota  quota
		write  func(*script)
		broken []rule
	}{
		"one too many":             {two, threeAtOnce, []rule{exceeded}},
		"beside a frozen holder":   {two, func(s *script) { threeAtOnce(s); s.fault(frozen, 0, 2, 5.5) }, nil},
		"beside one that is cut":   {two, func(s *script) { threeAtOnce(s); s.fault(longCut, 0, 2, 5.5) }, []rule{exceeded}},
		"a rate counts beginnings": {rate, threeAtOnce, nil},
		"too fast":                 {rate, func(s *script) { threeAtOnce(s); s.complete(2, 1, 2, 2.1) }, []rule{exceeded}},
		"a long wait":              {two, func(s *script) { s.complete(0, 1, 1, 2); s.complete(0, 1, 10, 11) }, []rule{starved}},
		"a long wait, after a kill": {two, func(s *script) {
			s.complete(0, 1, 1, 2)
			s.fault(killed, 0, 4, 4)
			s.complete(1, 1, 10, 11)
		}, nil},
		"a place that stays lost": {two, func(s *script) {
			s.fault(killed, 0, 1, 1)
			for _, t := range []float64{2, 6, 10, 10.5} {
				s.complete(1, t, t, t+1)
			}
		}, []rule{leaked}},
	} {
		t.Run(name, func(t *testing.T) {
			var s script
			c.write(&s)
			checker := s.checker(spec{})
			checker.checkNotExceeded(c.quota)
			checker.checkNoLeak(c.quota)
			checker.checkNotStarved("task")
			assert.Equal(t, c.broken, rulesOf(checker.found))
		})
	}
}
