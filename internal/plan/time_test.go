package plan_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/plan"
)

func TestTimesKeepTheirOrderAndComeBack(t *testing.T) {
	var before plan.Time
	for _, c := range []struct {
		year      int
		precision time.Duration
	}{{-5000, time.Second}, {1, time.Second}, {1684, time.Second}, {1685, 1}, {1969, 1}, {2030, 1}, {2254, 1}, {2256, time.Second}, {1_000_000, time.Second}} {
		original := time.Date(c.year, 6, 7, 8, 9, 10, 11, time.UTC)
		packed := plan.TimeOf(original)
		assert.True(t, before < packed && packed < plan.Never, c.year)
		assert.Equal(t, original.Truncate(c.precision), packed.In(time.UTC), c.year)
		assert.Equal(t, packed, plan.UnixNano(packed.UnixNano()), c.year)
		assert.Equal(t, plan.TimeOf(original.Add(-time.Hour)), packed.Add(-time.Hour), c.year)
		assert.Equal(t, time.Hour, packed.Add(time.Hour).Sub(packed), c.year)
		before = packed
	}
}

func TestNoTimeAndFarTimes(t *testing.T) {
	assert.Zero(t, plan.TimeOf(time.Time{}))
	assert.Zero(t, plan.Time(0).In(time.UTC))
	assert.NotZero(t, plan.TimeOf(time.Unix(0, 0)))
	assert.Equal(t, noon().UnixNano(), minute(0).UnixNano())
	assert.Same(t, time.Local, minute(0).In(nil).Location())

	assert.Equal(t, 2322, minute(0).Add(math.MaxInt64).In(time.UTC).Year())
	assert.Equal(t, time.Duration(math.MaxInt64), plan.TimeOf(noon().AddDate(400, 0, 0)).Sub(minute(0)))
	assert.Less(t, plan.TimeOf(time.Unix(1<<60, 0)), plan.Never)
	assert.NotZero(t, plan.TimeOf(time.Unix(-1<<60, 0)))
}
