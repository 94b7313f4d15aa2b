package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// This file has what is known of which occurrences have succeeded.

func (s service) missing(from, to time.Time) ([]time.Time, error) {
	return s.PreviewBackfill(s.fleet.Context(), "job", from, to, registrar.OnlyMissing())
}

func TestOnlyMissingNeedsNoHistory(t *testing.T) {
	conform(t, func(f *fleet) {
		bad := f.at(-3*hour - minute)
		s := f.start().serve(task{Trigger: f.hourlyFrom(-6*hour-minute, misfireAll), Policy: policy{Shards: 12}, Run: inShard(5, func(ctx context.Context) error {
			if r := runOf(ctx); r.Scheduled.Equal(bad) && !r.Backfill {
				return errBroken
			}
			return nil
		})}, follower("post", "job"))
		f.awaitRunsWhere(6, named("post"))
		f.ok(s.Backfill(f.Context(), "job", f.at(-7*hour), f.began, registrar.OnlyMissing()))
		assert.Equal(f, 1, s.awaitBackfill().Total)
		assert.WithinDuration(f, bad, f.awaitRunsWhere(7, named("post"))[6].Scheduled, 0)
		assert.Empty(f, must(s.missing(f.at(-7*hour), f.began)))
		s.awaitMadeGood("job")
	}, hasFollowers, virtual)
}

func TestOnlyMissingRefusesWhatHasBeenForgotten(t *testing.T) {
	conformEach(t, map[string]bool{"short history": false, "long history": true}, func(f *fleet, long bool) {
		var opts []replicaOption
		if long {
			opts = append(opts, withLongHistory)
		}
		s := f.start(opts...).serve(task{Trigger: cron(everySecond), Run: func(ctx context.Context) error {
			if runOf(ctx).Scheduled.Second()%2 == 0 {
				return errBroken
			}
			return nil
		}})
		f.until(100*second + tick)
		assert.Len(f, must(s.missing(f.at(41*second), f.at(100*second))), 29)
		all, err := s.missing(f.at(second), f.at(100*second))
		if long && f.Shared {
			assert.Len(f, must(all, err), 49)
			return
		}
		assert.ErrorIs(f, err, registrar.ErrUnknownPast)
		assert.ErrorContains(f, err, "before 2000-01-01T00:00:35Z")
	}, hasShards, virtual)
}

func TestOnlyAStoreKnowsOfTheTimeBeforeATaskWasScheduled(t *testing.T) {
	conform(t, func(f *fleet) {
		times, err := f.start().serve(task{Trigger: newYears()}).missing(year(1990), year(1993))
		if f.Shared {
			assert.Len(f, must(times, err), 3)
		} else {
			assert.ErrorIs(f, err, registrar.ErrUnknownPast)
		}
	}, hasShards)
}

func TestOnlyMissingKnowsNothingOfOtherTimesThanThoseThatRan(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: cron("0/2 * * * * *")})
		f.until(40*second + tick)
		f.ok(s.Reschedule(f.Context(), "job", cron("0/2 * * * * *", misfireAll)))
		assert.Empty(f, must(s.missing(f.at(2*second), f.at(10*second))))
		f.ok(s.Reschedule(f.Context(), "job", cron("1/2 * * * * *")))
		_, err := s.missing(f.at(2*second), f.at(10*second))
		assert.ErrorIs(f, err, registrar.ErrUnknownPast)
	}, hasShards, virtual)
}

func TestAnOccurrenceHasSucceededOnlyIfItsFollowerIsToRun(t *testing.T) {
	conform(t, func(f *fleet) {
		const shards = 3 * workers
		g := f.gate()
		s := f.start().serve(task{Trigger: f.dueOnceNow(), Policy: policy{Shards: shards}, Run: func(ctx context.Context) error {
			if runOf(ctx).Backfill {
				return g.ignoringContext(ctx)
			}
			return inShard(0, fail)(ctx)
		}}, follower("post", "job"))
		f.awaitEvents(1, scheduling.EventFailed)
		f.ok(s.Backfill(f.Context(), "job", f.at(-2*hour), f.began))
		f.awaitRunsWhere(1, backfilled)
		f.ok(s.Interrupt(f.Context(), "job"))
		g.open()
		s.awaitBackfill()
		assert.Len(f, must(s.missing(f.at(-2*hour), f.began)), 1, "though each shard has succeeded once")
		assert.Empty(f, f.runsWhere(named("post")))

		f.ok(s.Retry(f.Context(), "job"))
		f.awaitRunsWhere(1, named("post"))
		assert.Empty(f, must(s.missing(f.at(-2*hour), f.began)))
		assert.Len(f, f.runsWhere(named("job")), 2*shards, "the retry ran only those that were given up")
	}, hasFollowers)
}
