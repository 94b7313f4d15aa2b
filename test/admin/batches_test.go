package admin_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAFailedNightIsFoundRetriedAndBackfilled(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	var mended atomic.Bool
	after, _ := trigger.AfterTask("accrue")
	// Its nights are the day before in the browser's zone, which is New York.
	s.add(registrar.TriggerTask{Name: "post", Run: succeed, Trigger: after}, registrar.CronTask{
		Name: "accrue", Expression: "CRON_TZ=Europe/Berlin 0 0 1 * 3 ? 2024,2099", Options: []trigger.Option{trigger.InDialect(trigger.DialectQuartz)},
		Policy: scheduling.Policy{Shards: 4}, Run: func(ctx context.Context) error {
			switch run, _ := scheduling.RunFrom(ctx); {
			case run.Shard == 1 && run.Scheduled.Day() <= 2 && !mended.Load():
				return errors.New("no rates")
			case run.Shard > 0 && run.Scheduled.Day() == 5:
				return block(ctx)
			}
			return nil
		},
	})
	code, printed := s.ctl("backfill", "accrue", "-from", "2024-03-01", "-to", "2024-03-03", "-wait")
	require.Equal(t, 1, code, printed)
	mended.Store(true)

	p := s.open("task=accrue&month=2024-04")
	p.resize(390, 700)
	p.click("#month-before")
	p.shows("#days .bad", "1|2")
	p.click("#days [aria-label^='2024-03-02']")
	p.shows("#runs h2", "Runs of Sat 2 Mar 2024")
	p.shows("#runs time", "2 Mar 2024, 01:00:00|2 Mar 2024, 01:00:00|2 Mar 2024, 01:00:00|2 Mar 2024, 01:00:00")
	assert.Equal(t, "true", p.eval(`() => (({top, bottom}) => String(top >= 0 && bottom <= innerHeight))(document.querySelector('#runs li').getBoundingClientRect())`), "in view")
	p.reload()
	p.shows("#days [aria-pressed=true]", "2")

	p.click("#runs .when")
	p.shows("#occurrence .shards .bad", "1")
	p.shows("#occurrence .status", "failed|not run")
	night := p.eval(`() => location.href`)

	p.visit(s.url + "#task=accrue&at=2024-03-01T00:00:00Z")
	p.click("#occurrence [data-verb=backfill]")
	p.mentions("dialog", "that of Fri 1 Mar 2024, 01:00:00. It is not the latest failure")
	p.answer("Retry")
	p.shows("#occurrence .status", "succeeded|succeeded")

	p.visit(night)
	p.click("#occurrence [data-verb=retry]")
	p.mentions("dialog", "If it succeeds, post will follow")
	p.answer("Retry")
	p.shows("#occurrence .status", "succeeded|succeeded")

	p.click(verb("runNow"))
	p.mentions("dialog", "post will not follow")
	p.click("#back")

	p.click("#calendar [data-verb=backfill]")
	p.fill("[name=to]", "soon")
	p.mentions("#preview", `to "soon" is not a time`)
	p.shows(".answer[aria-disabled]", "Backfill")
	p.fill("[name=to]", "2024-03-09")
	p.mentions("#preview", "6 occurrences will run4–9 Mar 2024")
	p.answer("Backfill 6")

	p.click("#occurrence .card-head a")
	p.shows("#occurrence .shards .busy", "1|2|3")
	p.shows("#occurrence .status", "running|waiting")
	p.click("[data-verb=cancelBackfill]")
	p.mentions("dialog", "gives up 4 occurrences: 6–9 Mar 2024")
	p.answer("Give up the rest")
	p.shows("#backfill dl > div", "Ran4 Mar 2024|Running5 Mar 2024|Left out6–9 Mar 2024")
	p.fits()
}

func TestTheLongHistoryIsPagedAndKeptInTheAddress(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	s.add(registrar.CronTask{
		Name: "job", Expression: "CRON_TZ=UTC 0 0 * * 3 ? 2024,2099", Options: []trigger.Option{trigger.InDialect(trigger.DialectQuartz)},
		Run: func(ctx context.Context) error {
			if run, _ := scheduling.RunFrom(ctx); run.Scheduled.Day() == 1 && run.Scheduled.Hour() == 7 {
				return errors.New("no rates")
			}
			return nil
		},
	})
	code, printed := s.ctl("backfill", "job", "-from", "2024-03-01", "-to", "2024-03-03", "-wait")
	require.Equal(t, 1, code, printed)

	p := s.open("task=job")
	p.choose("#outcome", "all")
	p.click("#older")
	p.shows("#runs li:first-child time", "1 Mar 2024, 21:00:00")
	p.reload()
	p.shows("#runs li:first-child time", "1 Mar 2024, 21:00:00")
	p.choose("#outcome", "failed")
	p.shows("#runs time", "1 Mar 2024, 07:00:00")
}
