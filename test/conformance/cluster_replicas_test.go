package conformance

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
)

func TestWrongClocksChangeNothingButWarn(t *testing.T) {
	conform(t, func(f *fleet) {
		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, nil))
		for _, skew := range []time.Duration{-90 * second, 0, hour} {
			r := f.start(func(r *replica) { r.StepClock(skew) })
			minutely := r.define(task{Trigger: cron("0 * * * * *")})
			minutely.Hooks.Logger = logger
			must(r.Schedule(minutely))
		}
		f.until(150 * second)
		assert.Equal(f, inSeconds(60, 120), f.starts())
		assert.Equal(f, 2, strings.Count(log.String(), "clock differs"))
	}, clustered, virtual)
}

func TestAReplicaClaimsOnlyItsOwnTasks(t *testing.T) {
	conform(t, func(f *fleet) {
		gone := f.start()
		for i := range 300 {
			gone.declare(task{Name: fmt.Sprint("old", i), Trigger: after(5 * second)})
		}
		f.until(second)
		gone.exit()
		f.until(10 * second)
		f.start(with(cluster.WithPoolSize(1))).schedule(task{Trigger: rate(100 * second)})
		f.start(with(cluster.WithNamespace("other"))).schedule(task{Trigger: rate(100 * second)})
		f.until(50 * second)
		assert.Equal(f, inSeconds(10, 10), f.starts())
		assert.ElementsMatch(f, []string{"B", "C"}, each(f.runs(), func(r run) string { return r.On.Name }))

		f.start().schedule(task{Name: "old7", Trigger: after(5 * second)}).awaitDone()
		assert.Equal(f, inSeconds(10, 10, 5), f.logical(), "the occurrence waited for a replica that has the task")
	}, clustered, virtual)
}

func TestWorkGoesToAReplicaWithAFreeWorker(t *testing.T) {
	conform(t, func(f *fleet) {
		for range 2 {
			r := f.start(with(cluster.WithPoolSize(2)))
			for i := range 5 {
				r.declare(task{Name: fmt.Sprint(i), Trigger: after(3 * second), Run: lasts(10 * second)})
			}
		}
		f.until(30 * second)
		require.Len(f, f.starts(), 5)
		for i, want := range inSeconds(3, 3, 3, 3, 13) {
			assert.InDelta(f, want, f.starts()[i], float64(second), "a row of a full replica waits for the other's next peek")
		}
	}, clustered, virtual)
}

func TestAFleetWhoseReplicasHaveDifferentTasksRunsThemAllOnTime(t *testing.T) {
	conform(t, func(f *fleet) {
		// Each task is named for the replicas that have it, and so is each method of instances.
		groups := []string{"A", "B", "C", "D", "AB", "BC", "ACD", "ABCD"}
		tenths := cron("*/10 * * * * *")
		for range 4 {
			r := f.start()
			for _, group := range groups {
				if strings.Contains(group, r.Name) {
					r.schedule(task{Name: group, Trigger: tenths})
					r.orders(ordersTask{Name: "orders " + group}).put("a", tenths)
				}
			}
		}
		f.until(35 * second)
		f.replicas[0].exit()
		f.until(65 * second)

		for _, group := range groups {
			want := inSeconds(10, 20, 30, 40, 50, 60)
			if group == "A" {
				want = want[:3]
			}
			for _, name := range []string{group, "orders " + group} {
				runs := f.runsWhere(named(name))
				assert.Equal(f, want, each(runs, func(r run) time.Duration { return r.Start.Sub(f.began) }), name)
				for _, r := range runs {
					assert.Contains(f, group, r.On.Name, name)
				}
			}
		}
		assert.Empty(f, f.failuresButOrphans())
	}, only("memory"))
}

func TestABackfillOfShortShardsWaitsForNoPolls(t *testing.T) {
	conform(t, func(f *fleet) {
		const days, shards = 30, 12
		var s service
		for range 3 {
			s = f.start().serve(task{Trigger: cron("0 0 12 * * *"), Policy: policy{Shards: shards}})
			f.sleep(300 * time.Millisecond)
		}
		f.sleep(minute)
		f.ok(s.Backfill(f.Context(), "job", time.Now().Add(-days*day), time.Now()))
		f.sleep(6 * second)
		assert.Equal(f, days*shards, len(f.runs()))
	}, only("memory"))
}

func TestTheClusterRefusesWhatItCannotStore(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		r.schedule(task{Trigger: leapDay()})
		for want, refused := range map[string]task{
			`cluster: task "wide": overlap cannot be allowed`: {Name: "wide", Trigger: leapDay(), Policy: policy{AllowOverlap: true}},
			"the name is empty":  {Name: " ", Trigger: leapDay()},
			"limit of 255 bytes": {Name: strings.Repeat("n", 256), Trigger: leapDay()},
			"is not text":        {Name: "a\x00", Trigger: leapDay()},
			"used twice":         {Name: "job", Trigger: leapDay()},
			"no trigger":         {Name: "new"},
		} {
			_, err := r.Schedule(r.define(refused))
			assert.ErrorContains(f, err, want)
		}
		assert.ErrorContains(f, r.cluster().Forget(f.Context(), "job"), "it is scheduled here")
		r.exit()
		_, err := r.Schedule(r.define(task{Name: "late", Trigger: leapDay()}))
		assert.ErrorIs(f, err, scheduling.ErrShutdown)

		for want, opt := range map[string]cluster.Option{
			"lease 15ns": cluster.WithLease(15), "pool size 0": cluster.WithPoolSize(0),
			"grace period -1s": cluster.WithGracePeriod(-second), "namespace is empty": cluster.WithNamespace(""),
		} {
			_, err := cluster.NewScheduler(f.memory, opt)
			require.ErrorContains(f, err, want)
		}
	}, only("memory"))
}
