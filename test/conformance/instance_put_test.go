package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/trigger"
)

func TestAOneTimeInstanceRunsWithItsDataAndIsRemoved(t *testing.T) {
	conform(t, func(f *fleet) {
		given := make(chan string, 1)
		o := f.start().orders(ordersTask{Run: func(_ context.Context, data string) error { given <- data; return nil }})
		put := time.Now()
		f.ok(o.Put(f.Context(), "42", after(tick), "é\x00<'"))
		first := f.awaitRuns(1)[0]
		f.assertAt(put.Add(tick), first.Start, "the run")
		assert.Equal(f, []any{methodName, "42", 1, "é\x00<'"}, []any{first.Name, first.Key, first.Attempt, <-given})
		o.awaitLeft()

		history := must(o.tasks.History(f.Context(), methodName))
		require.Len(f, history, 1)
		assert.Equal(f, []any{"42", scheduling.OutcomeSucceeded, int64(1)}, []any{history[0].Key, history[0].Outcome, o.status().Runs})
		o.put("42", at(f.at(-hour)))
		assert.WithinDuration(f, f.at(-hour), f.awaitRuns(2)[1].Scheduled, 0, "one that has run runs again")
	}, instances)
}

func TestRecurringInstancesKeepTheirOwnTime(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("rate", rate(tick, misfireAll))
		o.put("cron", cron("* * * * * *", misfireAll, trigger.In(must(time.LoadLocation("Asia/Tokyo")))))
		o.put("delay", delay(tick))
		o.put("ends", rate(tick, misfireAll, trigger.StartAt(f.at(3*second)), trigger.EndAt(f.at(3*second+tick))))
		f.assertGrid(f.awaitRunsWhere(4, keyed("rate")), tick)
		crons := f.awaitRunsWhere(2, keyed("cron"))
		f.assertGrid(crons, second)
		assert.Equal(f, "Asia/Tokyo", crons[1].Scheduled.Location().String())
		assert.Equal(f, second, crons[0].Scheduled.Sub(crons[0].Previous))
		f.awaitRunsWhere(3, keyed("delay"))
		f.eventually(func(a *assert.Assertions) {
			a.Equal([]string{"cron", "delay", "rate"}, o.keys(scheduling.InstanceQuery{}))
		})
	}, instances, virtual)
}

func TestTheSameTriggerKeepsAnInstancesPlace(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("a", rate(hour))
		next := f.awaitRuns(1)[0].Scheduled.Add(hour)
		f.eventually(func(a *assert.Assertions) { a.WithinDuration(next, o.get("a").Status.Next, 0) })
		f.sleep(tick)
		f.ok(o.Put(f.Context(), "a", rate(hour), "new"))
		assert.False(f, must(o.PutIfAbsent(f.Context(), "a", after(0), "absent")))
		f.linger()
		in := o.get("a")
		assert.Equal(f, []any{"new", int64(1), 1}, []any{in.Data, in.Status.Runs, len(f.runs())})
		assert.WithinDuration(f, next, in.Status.Next, 0)

		o.put("a", rate(hour, trigger.InitialDelay(day)))
		assert.WithinDuration(f, next, o.get("a").Status.Next, 0, "another rate carries on from the last run")
		for range 2 {
			f.sleep(tick)
			put := time.Now()
			o.put("a", after(day))
			f.assertAt(put.Add(day), o.get("a").Status.Next, "a delay, which counts from each Put,")
		}
		assert.True(f, must(o.PutIfAbsent(f.Context(), "b", leapDay(), "")))
		assert.WithinDuration(f, firstOf(leapDay()), o.get("b").Status.Next, 0)
	}, instances)
}

func TestAPutOrDeleteDuringARunOutlastsIt(t *testing.T) {
	type row struct {
		change func(*orders)
		runs   int
	}
	remove := func(o *orders) { assert.True(o.fleet, must(o.Delete(o.fleet.Context(), "a"))) }
	conformEach(t, map[string]row{
		"put":    {func(o *orders) { o.put("a", after(0)) }, 2},
		"delete": {func(o *orders) { remove(o); assert.Empty(o.fleet, o.keys(scheduling.InstanceQuery{})) }, 1},
		"both": {func(o *orders) {
			remove(o)
			assert.True(o.fleet, must(o.PutIfAbsent(o.fleet.Context(), "a", after(0), "")))
		}, 2},
	}, func(f *fleet, c row) {
		g := f.gate()
		o := f.start().orders(ordersTask{Run: doing(onlyFirst(g.then(fail))), Policy: policy{Retries: 3, Backoff: tick}})
		o.put("a", after(0))
		f.awaitRuns(1)
		c.change(o)
		f.linger()
		assert.Len(f, f.runs(), 1, "two runs of one key never overlap")
		g.open()
		o.awaitLeft()
		assert.Equal(f, []int{1, 1}[:c.runs], f.attempts())
		f.eventually(func(a *assert.Assertions) { a.EqualValues(c.runs, o.status().Runs) })
		assert.False(f, must(o.Delete(f.Context(), "a")))
	}, instances)
}

func TestInstancesAreListedInPagesByteForByte(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		keys := []string{" ", "A", "a", "a ", "a%", "a_", "ab", "b", "é", strings.Repeat("界", 85)}
		for _, key := range keys {
			o.put(key, leapDay())
		}
		assert.Equal(f, keys, o.keys(scheduling.InstanceQuery{}))
		assert.Equal(f, keys[2:5], o.keys(scheduling.InstanceQuery{Prefix: "a", Limit: 3}))
		assert.Equal(f, keys[5:7], o.keys(scheduling.InstanceQuery{Prefix: "a", Limit: 3, After: "a%"}))
		assert.Equal(f, keys[4:5], o.keys(scheduling.InstanceQuery{Prefix: "a%"}))
		assert.Equal(f, "data of a ", o.get("a ").Data)
		_, found, err := o.Get(f.Context(), "aa")
		assert.Equal(f, []any{false, nil}, []any{found, err})
		require.ErrorIs(f, o.RunNow(f.Context(), "aa"), scheduling.ErrNoInstance)
	}, instances)
}

func TestBadInputStoresNoInstance(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().declareOrders(ordersTask{Policy: policy{Jitter: minute}})
		var numbers scheduling.Instances[float64]
		f.ok(o.tasks.Add(registrar.InstancesTask[float64]{Name: "numbers", Instances: &numbers, Run: func(context.Context, float64) error { return nil }}))
		require.ErrorContains(f, o.Put(ctx, "a", after(0), ""), "after Start")
		f.ok(o.tasks.Start(ctx))
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		_, tooLarge := o.List(ctx, scheduling.InstanceQuery{Limit: 1001})
		_, noKey := o.Delete(ctx, "")
		for want, err := range map[string]error{
			`task "orders": the key is empty`:  o.Put(ctx, "", after(0), ""),
			"the key is empty":                 noKey,
			"256 bytes long, and the limit is": o.Put(ctx, strings.Repeat("k", 256), after(0), ""),
			`key "a\x00" is not text`:          o.Put(ctx, "a\x00", after(0), ""),
			`key "\xff" is not text`:           o.Put(ctx, "\xff", after(0), ""),
			"the limit is 262144":              o.Put(ctx, "a", after(0), strings.Repeat("d", 256<<10)),
			"cannot be encoded as JSON":        numbers.Put(ctx, "a", after(0), math.NaN()),
			`instance "a": the trigger is nil`: o.Put(ctx, "a", nil, ""),
			"gives no time from now on":        o.Put(ctx, "a", cron("@daily", trigger.EndAt(f.at(-day))), ""),
			"jitter 1m0s is longer":            o.Put(ctx, "a", rate(second), ""),
			"nyse":                             o.Put(ctx, "a", cron("@daily", trigger.OnCalendar("nyse", nil)), ""),
			"follow":                           numbers.Put(ctx, "a", must(trigger.AfterTask("other")), 0),
			"transaction":                      o.Put(ctx, "a", after(0), "", sqlstore.InTx(nil)),
			"context canceled":                 o.Put(cancelled, "a", after(0), ""),
			"limit 1001":                       tooLarge,
			"has its own schedule":             o.tasks.Reschedule(ctx, methodName, leapDay()),
		} {
			assert.ErrorContains(f, err, want)
		}
		if err := o.Put(ctx, "custom", everyWhole(day), ""); f.Shared {
			assert.ErrorContains(f, err, "a custom trigger cannot be stored")
		} else {
			assert.True(f, must(o.Delete(ctx, "custom")))
		}
		o.awaitLeft()
		f.ok(o.Put(ctx, "largest", leapDay(), strings.Repeat("d", 256<<10-2)))
		assert.Len(f, o.get("largest").Data, 256<<10-2)
		f.ok(o.tasks.Destroy(ctx))
		require.ErrorIs(f, o.Put(ctx, "a", after(0), ""), scheduling.ErrShutdown)
	}, instances)
}

func TestASchedulerWithoutInstancesRefusesThemByName(t *testing.T) {
	conform(t, func(f *fleet) {
		err := f.start().declareOrders(ordersTask{}).tasks.Start(f.Context())
		require.ErrorIs(f, err, errors.ErrUnsupported)
		assert.Regexp(f, `task "orders": .* cannot (run|keep) Instances`, err)
	}, func(s *subject) bool { return !instances(s) })
}

func TestDataThatCannotBeDecodedFailsAlone(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Policy: policy{Retries: 5}})
		untyped, _ := o.tasks.Instances(methodName)
		f.ok(untyped.Put(f.Context(), "bad", after(0), json.RawMessage(`{"id":1}`)))
		o.put("good", after(0))
		o.awaitLeft("bad")
		f.eventually(func(a *assert.Assertions) { a.Len(o.keys(scheduling.InstanceQuery{Failed: true}), 1) })
		in, found, err := o.Get(f.Context(), "bad")
		assert.True(f, found)
		assert.ErrorContains(f, err, "cannot be decoded into a string")
		assert.ErrorContains(f, in.Status.Last.Err, "cannot be decoded into a string")
		assert.Len(f, f.runs(), 2, "it is not retried")
	}, instances)
}

func TestAPutThatIsHeldUpUntilAfterADeleteRepeatsNoTime(t *testing.T) {
	everyTen := func() trigger.Trigger { return cron("0/10 * * * * *") }
	conformEach(t, map[string]func(*orders){
		"Put": func(o *orders) { assert.NoError(o.fleet, o.Put(o.fleet.Context(), "1", everyTen(), "")) },
		"PutAll": func(o *orders) {
			assert.NoError(o.fleet, o.PutAll(o.fleet.Context(), []scheduling.InstanceSpec[string]{
				{Key: "1", Trigger: everyTen()}, {Key: "2", Trigger: leapDay()},
			}))
		},
	}, func(f *fleet, put func(*orders)) {
		a, b := f.start().orders(ordersTask{}), f.start().orders(ordersTask{})
		a.put("1", everyTen())
		f.until(9 * second)
		b.replica.Suffer(harness.Frozen, 4*second)
		go put(b)
		f.until(12 * second)
		require.True(f, must(a.Delete(f.Context(), "1")))
		f.until(25 * second)
		assert.Equal(f, []time.Duration{10 * second, 20 * second}, f.logical())
	}, instances, clustered, virtual)
}

func TestAnInstanceIsPutThoughItsOccurrencesComeFasterThanTheStoreAnswers(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.replica.SetLatency(second)
		o.put("1", must(trigger.FixedRate(time.Millisecond, trigger.InitialDelay(time.Millisecond))))
		f.awaitRuns(1)
	}, instances, only("memory"))
}
