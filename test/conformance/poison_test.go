package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// supervise starts a replica, and another each time that one of its runs calls die, until the time given.
func (f *fleet) supervise(until time.Duration, declare func(r *replica, die body)) (crashes int) {
	for time.Now().Before(f.at(until)) {
		r, died := f.start(withBriefLease, withGrace(0), with(cluster.WithPoolSize(32))), make(chan struct{}, 100)
		declare(r, func(ctx context.Context) error {
			time.Sleep(10 * time.Millisecond) // The others have begun by then.
			r.Kill()
			died <- struct{}{}
			return f.untilCancelled(ctx)
		})
		select {
		case <-died:
			crashes++
			_ = r.cluster().Shutdown(f.Context()) // It can store nothing more, and says so.
		case <-time.After(time.Until(f.at(until))):
		}
	}
	return crashes
}

func TestOnlyTheRunThatKillsItsProcessIsGivenUp(t *testing.T) {
	conform(t, func(f *fleet) {
		var o *orders
		var other *job
		crashes := f.supervise(3*time.Minute, func(r *replica, die body) {
			first := o == nil
			o = r.orders(ordersTask{Policy: policy{Retries: 5}, Run: func(ctx context.Context, _ string) error {
				if runOf(ctx).Key == "7" {
					return die(ctx)
				}
				return takes(second)(ctx)
			}})
			other = r.schedule(task{Trigger: at(f.at(second)), Run: takes(second)})
			for i := 0; first && i < 21; i++ {
				o.put(fmt.Sprint(i), at(f.at(second)))
			}
		})
		assert.Equal(f, 4, crashes)
		assert.Equal(f, []string{"7"}, o.keys(scheduling.InstanceQuery{}))
		assert.Equal(f, scheduling.StateFailed, o.get("7").Status.State)
		assert.Equal(f, scheduling.OutcomeSucceeded, other.Status().Last.Outcome)
	}, clustered, virtual)
}

func TestARecurringRunThatKillsItsProcessBacksOff(t *testing.T) {
	conformEach(t, map[string]scheduling.CrashPolicy{"rerun": scheduling.CrashRerun, "skip": scheduling.CrashSkip}, func(f *fleet, onCrash scheduling.CrashPolicy) {
		var o *orders
		crashes := f.supervise(20*time.Minute, func(r *replica, die body) {
			first := o == nil
			o = r.orders(ordersTask{Policy: policy{OnCrash: onCrash}, Run: doing(die)})
			if first {
				o.put("1", rate(second))
			}
		})
		assert.Equal(f, 8, crashes, "four at once, and then after 1, 2, 4 and 8 minutes")
		assert.Equal(f, 20*time.Minute, o.status().Overdue.Round(time.Minute))
	}, only("memory"))
}

// A note is data that the next release writes in another form.
type note struct{ Text string }

func TestDataThatAReplicaCannotDecodeIsLeftForOneThatCan(t *testing.T) {
	conform(t, func(f *fleet) {
		var old *orders
		for range 3 {
			old = f.start().orders(ordersTask{})
		}
		var notes scheduling.Instances[note]
		next, tasks := f.start(), registrar.New()
		next.connect(tasks)
		f.ok(tasks.Add(registrar.InstancesTask[note]{Name: methodName, Instances: &notes, Run: func(context.Context, note) error { return nil }}))
		f.ok(tasks.Start(context.Background()))
		for i := range 40 {
			f.ok(notes.Put(f.Context(), fmt.Sprint(i), after(time.Duration(i)*second/4), note{"new"}))
		}
		f.until(30 * second)
		assert.Len(f, f.runsWhere(on(next)), 40)
		assert.Empty(f, f.failures())

		f.ok(notes.Put(f.Context(), "last", after(20*second), note{"new"}))
		f.ok(tasks.Destroy(f.Context()))
		next.exit()
		f.sleep(time.Minute)
		assert.Equal(f, []string{"last"}, old.keys(scheduling.InstanceQuery{Failed: true}), "now no live replica can")
		assert.Contains(f, f.reported(), "cannot be decoded")
	}, clustered, virtual)
}

func TestARunsWriteToItsOwnKeyYieldsToAnyoneElses(t *testing.T) {
	type row struct {
		own, other func(context.Context, *orders) error
		// data is what the key has in the end, or nothing if it has gone.
		data string
	}
	put := func(data string) func(context.Context, *orders) error {
		return func(ctx context.Context, o *orders) error { return o.Put(ctx, "1", leapDay(), data) }
	}
	remove := func(ctx context.Context, o *orders) error { _, err := o.Delete(ctx, "1"); return err }
	nothing := func(context.Context, *orders) error { return nil }
	conformEach(t, map[string]row{
		"the next step after a payment": {put("step 2"), remove, ""},
		"a cursor after an edit":        {put("cursor"), put("edited"), "edited"},
		"a delete after an edit":        {remove, put("edited"), "edited"},
		"twice with nobody else":        {func(ctx context.Context, o *orders) error { return errors.Join(remove(ctx, o), put("own")(ctx, o)) }, nothing, "own"},
	}, func(f *fleet, row row) {
		var o *orders
		g, written := f.gate(), make(chan context.Context, 1)
		o = f.start().orders(ordersTask{Run: doing(g.then(func(ctx context.Context) error {
			assert.NoError(f, row.own(ctx, o))
			written <- context.WithoutCancel(ctx)
			return nil
		}))})
		o.put("1", after(0))
		f.awaitRuns(1)
		f.ok(row.other(f.Context(), o))
		g.open()
		ended := <-written
		f.eventually(func(a *assert.Assertions) { a.Zero(o.status().Active) })
		in, _, err := o.Get(f.Context(), "1")
		f.ok(err)
		assert.Equal(f, row.data, in.Data)
		require.ErrorContains(f, put("late")(ended, o), "use another context")
	}, instances)
}

func TestAFollowerRunsOnceWhileADeployChangesItsChain(t *testing.T) {
	follows := func(name, first string) task { return task{Name: name, Trigger: must(trigger.AfterTask(first))} }
	conformEach(t, map[string][]task{
		"to a longer one": {{Name: "b", Trigger: must(trigger.AfterTask("a")), Run: takes(2 * second)}, follows("post", "b")},
		"to cron":         {{Name: "post", Trigger: cron("2/10 * * * * *")}},
	}, func(f *fleet, next []task) {
		a := task{Name: "a", Trigger: cron("0/10 * * * * *")}
		f.start().serve(a, follows("post", "a"))
		f.until(5 * second)
		f.start().serve(append([]task{a}, next...)...)
		f.until(39 * second)
		runs := f.runsWhere(named("post"))
		require.Len(f, runs, 3)
		for i, r := range runs {
			assert.WithinDuration(f, f.at(time.Duration(i)*10*second+13*second), r.Start, second, "after b, or by its own schedule")
		}
	}, clustered, virtual)
}

func TestAScheduleWithoutAZoneKeepsThatOfItsFirstReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		// The row is made to say that a replica in Kathmandu wrote it, where no test runs.
		r, hourly := f.start(), must(trigger.Cron("0 0 * * * *"))
		o, j := r.orders(ordersTask{}), r.schedule(task{Trigger: hourly})
		o.put("1", hourly)
		for _, id := range [][2]string{{"job", ""}, {methodName, "1"}} {
			r.damage(id[0], id[1], func(state string) string {
				return regexp.MustCompile(`"local":\{[^}]*\}`).ReplaceAllString(state, `"local":{"zone":"Asia/Kathmandu"}`)
			})
		}
		f.start().schedule(task{Trigger: hourly})
		o.put("1", hourly)
		f.sleep(hour + second)
		for _, status := range []scheduling.Status{j.Status(), o.get("1").Status} {
			assert.Equal(f, "Asia/Kathmandu", status.Schedule.Zone.String())
			assert.Equal(f, 15, status.Next.UTC().Minute())
		}
		assert.Empty(f, f.events(scheduling.EventRescheduled))
	}, only("memory"))
}
