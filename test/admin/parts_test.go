package admin_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// These two run on the cluster alone. The page is the same over a pool, whose answers the tests
// of contrib/admin check.

func TestFindInspectRetryAndDeleteAnInstance(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	var own, other scheduling.Instances[any]
	var mended atomic.Bool
	expire := func(context.Context, any) error {
		if !mended.Load() {
			return errors.New("no stock")
		}
		return nil
	}
	require.NoError(t, s.own.Add(registrar.InstancesTask[any]{Name: "expire", Instances: &own, Run: expire}))
	require.NoError(t, s.other.Add(registrar.InstancesTask[any]{Name: "expire", Instances: &other, Run: expire}))
	put := func(key string, delay time.Duration) {
		after, _ := trigger.After(delay)
		require.NoError(t, other.Put(t.Context(), key, after, int64(9007199254740993)))
	}
	for i := range 11 {
		put(fmt.Sprintf("order-%02d", i), time.Hour)
	}
	put("<b>late</b>", 0)

	const keys, first = "#instances summary b", "#instances > li:first-child "
	p := s.open("task=expire")
	p.matches(keys, `^<b>late</b>\|order-00\|.*order-08$`)
	p.click("#instances-after")
	p.shows(keys, "order-09|order-10")
	p.fill("#prefix", "order-1")
	p.shows(keys, "order-10")
	p.click(first + "summary")
	p.shows(first+"pre", "9007199254740993")
	p.click(first + "[data-control=delete]")
	p.click(first + "[data-control=confirm]")
	p.mentions(first, "It has succeeded, or was deleted.")

	p.fill("#prefix", "<")
	p.click("#only-failed")
	p.shows(keys, "<b>late</b>")
	p.click(first + "summary")
	p.mentions(first+".records", "no stock")
	p.fits()
	mended.Store(true)
	p.click(first + "[data-control=retry]:enabled")
	p.shows(first+".badge", "gone")
	p.shows("#detail-verbs [data-verb=runNow]", "")
}

func TestRetryATaskAndSeeAnOrphan(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	var mended atomic.Bool
	s.add(registrar.FixedRateTask{Name: "close", Period: time.Hour, Run: func(context.Context) error {
		if !mended.Load() {
			return errors.New("no rates")
		}
		return nil
	}})
	var orders scheduling.Instances[int]
	require.NoError(t, s.other.Add(registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: func(context.Context, int) error { return nil }}))
	soon, _ := trigger.After(2 * time.Second)
	require.NoError(t, errors.Join(orders.Put(t.Context(), "order-1", soon, 1), s.other.Remove(t.Context(), "expire")))

	p := s.open("task=close")
	p.mentions("#facts", "Failed for good")
	mended.Store(true)
	p.click("#detail [data-verb=retry]:enabled")
	s.await("close", func(s scheduling.Status) bool { return !s.LastSuccess.IsZero() })
	p.click("#close")
	p.matches("#errors li", `^expire.*overdue by.*no live replica has it`)
	p.click("#errors .name")
	p.shows("#instances summary b", "order-1")
	p.fits()
}

func TestBackfillAFailedDayFromTheCalendar(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	// It is noon or so in this zone, so the month does not change during the test.
	zone := time.FixedZone("", (12-time.Now().UTC().Hour())*3600)
	now := time.Now().In(zone)
	month := time.Date(now.Year(), now.Month()-1, 1, 0, 0, 0, 0, zone)
	date := func(day int) string { return month.AddDate(0, 0, day-1).Format(time.DateOnly) }
	day := func(n int) string { return fmt.Sprintf("#days [title^='%s']", date(n)) }

	var mended atomic.Bool
	s.add(registrar.CronTask{
		Name: "accrue", Expression: "CRON_TZ=" + now.Format("-07:00") + " 0 0 1 * * *", Policy: scheduling.Policy{Shards: 2},
		Run: func(ctx context.Context) error {
			switch run, _ := scheduling.RunFrom(ctx); {
			case run.Shard == 1 && run.Scheduled.Day() == 2 && !mended.Load():
				return errors.New("no rates")
			case run.Shard == 1 && run.Scheduled.Day() > 3:
				return block(ctx)
			}
			return nil
		},
	})
	code, printed := s.ctl("backfill", "accrue", "-from", date(1), "-to", date(3), "-wait")
	require.Equal(t, 1, code, printed)
	mended.Store(true)

	p := s.open("task=accrue")
	p.shows("#month", now.Format("January 2006"))
	p.click("#month-before")
	p.shows("#days .good", "1|3")
	p.click("#days .bad")
	p.matches("#day-records", `shard 1 of 2 · backfill of .*no rates`)
	p.fill("#backfill [name=to]", "soon")
	p.mentions("#backfill output", `to "soon" is not a time`)
	p.fill("#backfill [name=to]", date(9))
	p.shows("#backfill button:enabled", "Backfill 7")
	p.click("#backfill button")

	p.mentions("#backfill-progress", "Under way: 1 of 7 done")
	p.mentions("#shards", "1 of 2 succeeded · 1 running")
	p.shows(day(2)+".good", "2")
	p.fits()
	p.click("#backfill-progress + button:enabled")
	p.mentions("#backfill-progress", "Cancelled")
}
