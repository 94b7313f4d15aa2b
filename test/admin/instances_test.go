package admin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A reminder fails with its Failure until that is mended.
type reminder struct {
	Tenant, Failure string
	Cents           int64
}

type reminders struct {
	scheduling.Instances[reminder]
	t      testing.TB
	mended atomic.Bool
}

func (r *reminders) task(field *scheduling.Instances[reminder]) registrar.Task {
	return registrar.InstancesTask[reminder]{Name: "remind", Instances: field, GroupBy: "Tenant", Run: func(_ context.Context, data reminder) error {
		if data.Failure == "" || r.mended.Load() {
			return nil
		}
		return errors.New(data.Failure)
	}}
}

// reminders declares the method "remind" on every replica. Its instances are put by the last.
func (s *service) reminders() *reminders {
	r := &reminders{t: s.t}
	require.NoError(s.t, s.other.Add(r.task(&r.Instances)))
	if s.shared {
		require.NoError(s.t, s.own.Add(r.task(&scheduling.Instances[reminder]{})))
	}
	return r
}

func (r *reminders) put(key string, delay time.Duration, failure ...string) {
	after, _ := trigger.After(delay)
	require.NoError(r.t, r.Put(r.t.Context(), key, after, reminder{Tenant: "acme", Failure: strings.Join(failure, ""), Cents: 9007199254740993}))
}

const keys = ".instances .name"

func TestWhatHappenedToThisCustomersReminder(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	r := s.reminders()
	r.put("invoice-0999", 0)
	for i := range 17 {
		r.put(fmt.Sprint("invoice-", 1010+i), time.Hour)
	}
	s.await("remind", func(status scheduling.Status) bool { return status.Runs == 1 })

	p := s.open("task=remind")
	p.shows("#counts b", "0|0|17|0")
	p.click("#following")
	p.shows(keys, "invoice-1025|invoice-1026")
	p.reload()
	p.shows(keys, "invoice-1025|invoice-1026")

	p.fill("#find", " Invoice-0999")
	p.matches(".instances li", `^invoice-0999Its last run succeeded .*gone`)
	p.click(keys)
	p.mentions("#end", "Its last run succeeded")
	p.matches("#runs li", `succeeded.*on web-`)
	require.NoError(t, p.NavigateBack())

	require.NoError(t, s.other.Pause(t.Context(), "remind"))
	p.fill("#find", " Invoice-1023")
	p.shows(".instances .status", "held back")
	p.reload()
	p.shows(keys, "invoice-1023")
	p.fits()
	p.click(keys)
	p.mentions("#data", `"Cents": 9007199254740993`)
	p.reload()
	p.shows("h1", "invoice-1023")
	p.mentions("#schedule", "once, 1h after it was put")
	p.mentions("#details", "Groupacme")
	p.mentions("#paused", "Its method is paused")
	p.fits()
}

func TestExactlyTheFailuresInViewAreRetriedOrDeleted(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	r := s.reminders()
	r.put("<b>a</b>", 0, "550 no mailbox ann@example.com")
	r.put("b", 0, "550 no mailbox bob@example.com")
	r.put("c", 0, "no template")
	p := s.open("task=remind")
	p.shows("#errors a", "2550 no mailbox …|1no template")
	p.click("#errors a")
	p.shows(keys, "<b>a</b>|b")
	p.reload()
	p.click("#instances [data-verb=delete]")
	p.shows("dialog .keys", "<b>a</b>\nb")

	r.put("bb", 0, "550 no mailbox late@example.com") // It fails while the question is open.
	p.shows(keys, "<b>a</b>|b|bb")
	p.answer("Delete 2 instances")
	p.says("Deleted 2 instances of remind")
	p.click("#instances [data-state=failed]")
	p.shows(keys, "bb|c")

	r.mended.Store(true)
	p.click("#instances [data-verb=retry]")
	p.answer("Retry 2 instances")
	p.shows("#counts b", "0|0|0|0")
}

func TestAllFailuresAreCountedBeforeTheyAreRetried(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	r := s.reminders()
	for i := range 120 {
		r.put(fmt.Sprint("invoice-", i), 0, "no template")
	}
	s.await("remind", func(status scheduling.Status) bool { return status.Failures == 120 })
	r.mended.Store(true)
	p := s.open("task=remind&show=failed")
	p.mentions("#errors", "Among the first 100 failed")
	p.click("[data-verb=retryAll]")
	p.answer("Retry 120 instances")
	p.shows("#counts b", "0|0|0|0")
}

func TestWorkThatNoReplicaHasIsListedAndForgotten(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	r := &reminders{t: t}
	require.NoError(t, s.other.Add(r.task(&r.Instances)))
	r.put("invoice-1", time.Hour)
	require.NoError(t, s.other.Destroy(t.Context()))

	p := s.open("")
	p.mentions(row(1), "no live replica has it")
	p.click(row(1) + ".name")
	p.mentions("#trouble", `formerly:"remind"`)
	p.shows(".instances .status", "orphaned")
	p.click("[data-verb=forget]")
	p.mentions("dialog", "deletes 1 instance and all history")
	p.answer("Forget")
	p.mentions("#offline", "no task has that name")
}
