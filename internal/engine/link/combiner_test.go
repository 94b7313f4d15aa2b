package link

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALingeringItemWaits(t *testing.T) {
	const patience, gap = time.Minute, time.Second
	for name, tc := range map[string]struct {
		next  func(c *Combiner[int], handle func([]int))
		after time.Duration
	}{
		"out its patience":  {func(c *Combiner[int], handle func([]int)) { c.DoWithin(patience, 2, handle) }, patience},
		"for an urgent one": {func(c *Combiner[int], handle func([]int)) { c.Do(2, handle) }, gap},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, began := &Combiner[int]{}, time.Now()
				handle := func(items []int) {
					assert.Equal(t, []int{1, 2}, items)
					assert.Equal(t, tc.after, time.Since(began))
				}
				go c.DoWithin(patience, 1, handle)
				time.Sleep(gap)
				tc.next(c, handle)
			})
		})
	}
}
