package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALingeringItemWaits(t *testing.T) {
	const patience, gap = time.Minute, time.Second
	for name, tc := range map[string]struct {
		next  func(c *combiner[int], handle func([]int))
		after time.Duration
	}{
		"out its patience":  {func(c *combiner[int], handle func([]int)) { c.doWithin(patience, 2, handle) }, patience},
		"for an urgent one": {func(c *combiner[int], handle func([]int)) { c.do(2, handle) }, gap},
		"for those announced": {func(c *combiner[int], handle func([]int)) {
			time.AfterFunc(gap, c.announce())
			c.do(2, handle)
		}, 2 * gap},
		"no longer for one that never comes": {func(c *combiner[int], handle func([]int)) {
			c.announce()
			c.do(2, handle)
		}, patience},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, began := &combiner[int]{}, time.Now()
				handle := func(items []int) {
					assert.Equal(t, []int{1, 2}, items)
					assert.Equal(t, tc.after, time.Since(began))
				}
				go c.doWithin(patience, 1, handle)
				time.Sleep(gap)
				tc.next(c, handle)
			})
		})
	}
}
