package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/trigger"
)

func TestARollingDeployChangesTheScheduleOnce(t *testing.T) {
	for name, c := range map[string]struct{ old, new trigger.Trigger }{
		"cron":   {cron("*/10 * * * * *"), cron("*/30 * * * * *")},
		"custom": {every(10 * second), every(30 * second)},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				deploy := func(at float64, t trigger.Trigger) *replica {
					f.until(at)
					r := f.start("R")
					r.add(t, nothing)
					return r
				}
				old1, old2 := deploy(0, c.old), deploy(0, c.old)
				new1 := deploy(21, c.new)
				old1.stop()
				old3 := deploy(35, c.old) // an old one restarts in the middle
				new2 := deploy(62, c.new)
				new1.stop()
				f.until(95)
				old2.stop()
				f.until(121)
				new2.stop() // a rollback: the old one that is left takes over
				f.until(151)
				old3.stop()
				deploy(152, c.new)
				f.until(185)
				assert.Equal(f, []float64{10, 20, 30, 60, 90, 120, 130, 140, 150, 180}, f.starts())
				assert.Equal(f, "[]", f.reported())
			})
		})
	}
}

func TestAnOldReplicaFollowsTheNewScheduleUntilItsAuthorIsGone(t *testing.T) {
	inBubble(t, func(f *fleet) {
		onOld := f.start("old").add(rate(100), nothing)
		f.until(1)
		canary := f.start("new")
		canary.add(rate(3), nothing)
		canary.cut.Store(true)
		assert.Equal(f, 3*second, onOld.Status().Schedule.Period)
		f.until(120)
		assert.Equal(f, []float64{0, 3, 6, 9, 12, 15, 18, 118}, f.starts())
	})
}

func TestAForgottenTaskThatAnotherReplicaHasStartsAfresh(t *testing.T) {
	inBubble(t, func(f *fleet) {
		on := f.start("A").add(rate(10), nothing)
		f.until(1)
		f.ok(f.start("B").Forget(f.Context(), "job"))
		f.until(30)
		assert.Equal(f, []float64{0, 5, 15, 25}, f.starts())
		assert.EqualValues(f, 3, on.Status().Runs)
	})
}

func TestAForgottenOneTimeTaskRunsAgain(t *testing.T) {
	inBubble(t, func(f *fleet) {
		<-f.start("A").add(after(1), nothing).Done()
		b := f.start("B")
		f.ok(b.Forget(f.Context(), "job"))
		<-b.add(after(1), nothing).Done()
		assert.Len(f, f.seen(), 2)
	})
}
