package admin_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestADoubleClickIsOneAction(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	actions := make(chan admin.Action, 10)
	s.beforeControl = func(a admin.Action) bool { actions <- a; return true }
	s.add(dueIn(time.Hour, "a", succeed), dueIn(2*time.Hour, "b", succeed), dueIn(3*time.Hour, "c", succeed))
	// Under this filter a paused task leaves, and the next one comes under the pointer.
	p := s.open("sort=next&state=scheduled")
	p.shows("#tasks .name", "a|b|c")
	p.clickTwice(row(1) + "[data-verb=pause]")
	p.shows("#tasks .name", "b|c")

	p.click("#states [data-state=all]")
	p.shows("#tasks .name", "b|c|a")
	p.clickTwice(row(1) + "[data-verb=pause]")
	p.shows(row(1)+".verbs button:enabled", "Run now|Resume")
	assert.Equal(t, "b|c|a", p.text("#tasks .name"), "the rows keep their order under the pointer")

	p.click(row(2) + ".name")
	p.clickTwice("#detail [data-verb=pause]")
	p.shows("#detail [data-verb=resume]:enabled", "Resume")
	require.Len(t, actions, 3)
	for _, name := range []string{"a", "b", "c"} {
		assert.Equal(t, admin.Action{Verb: admin.VerbPause, Task: name}, <-actions)
	}
}

func TestPauseWithAReason(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(idle("job", succeed))
		p := s.open("task=job")
		p.fill("#reason", "the <b>bank</b> is down")
		require.NoError(t, p.Keyboard.Type(input.Enter))
		p.matches("#facts", `Paused.*E[SD]T \(.*\) · the <b>bank</b> is down`)
		s.await("job", func(status scheduling.Status) bool { return status.PauseReason == "the <b>bank</b> is down" })
		_, printed := s.ctl("show", "job")
		assert.Regexp(t, `Paused: .*, the <b>bank</b> is down`, printed)
		p.click("#detail [data-verb=resume]")
		s.await("job", is(scheduling.StateScheduled))

		code, printed := s.ctl("run", "job", "--wait")
		assert.Equal(t, 0, code, printed)
	})
}

func TestEachControlSaysHowFarItReaches(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(idle("job", block))
		p := s.open("task=job")
		p.mentions("#reach", map[bool]string{false: "this process only", true: "all replicas"}[s.shared])
		p.click("#detail [data-verb=cancel]")
		p.click("#keep")
		assert.Equal(t, scheduling.StateScheduled, status(s.own, "job").State)
		p.click("#detail [data-verb=cancel]")
		p.click("#confirm-cancel")
		if !s.shared {
			p.shows("#detail-state", "cancelled")
			p.shows("[data-verb]", "")
			return
		}
		p.shows("#detail-note", "Cancelled job on this replica only")
		p.mentions("#facts", "The others go on running it")
		p.click("#detail [data-verb=runNow]")
		p.mentions("#facts", "on web-2")
		p.click("#detail [data-verb=pause]")
		p.shows("#detail-note", "Paused job across all replicas")
		s.await("job", is(scheduling.StatePaused))
		p.click("#detail [data-verb=interrupt]")
		p.mentions("#history", "interrupted")
		p.shows("#detail-state", "paused")
	})
}

func TestRescheduleAndBack(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=Europe/Berlin 0 30 2 29 2 *"})
		p := s.open("task=job")
		p.matches("#facts", `Next run.*Feb 28.* 20:30:00 EST, which is .*02:30:00 in Europe/Berlin`)
		p.matches(row(1)+".next small", `20:30:00 EST$`)

		p.click("#detail [data-verb=reschedule]")
		p.fill("#value", "0 30 25 * * *")
		p.mentions("#preview", "hour 25")
		p.click("#reschedule .primary")
		p.mentions("#detail-note.alert", "hour 25")
		p.choose("#kind", "fixedDelay")
		p.fill("#value", "PT2H")
		p.mentions("#preview", "Next run: at once")
		p.click("#reschedule .primary")
		p.mentions("#facts", "2h after each run ends")
		p.matches("#facts", `The code says: at 02:30 .*\(Europe/Berlin\)`)
		p.shows(".marks", "rescheduled")

		p.click("#detail [data-verb=reschedule]")
		p.choose("#kind", "cron")
		p.fill("#value", "0 0 4 1 1 *")
		p.click("#more-keys summary")
		p.fill("[name=startAt]", "2100-01-01")
		p.matches("#preview", `Next run: .*Dec 31, 2099`)
		p.click("#reschedule .primary")
		s.await("job", func(status scheduling.Status) bool {
			return status.Schedule.String() == "cron 0 0 4 1 1 * in Europe/Berlin, from 2099-12-31T23:00:00Z"
		})

		p.click("#detail [data-verb=reset]")
		p.shows(".marks", "")
		s.await("job", func(status scheduling.Status) bool { return status.Schedule.Expression == "0 30 2 29 2 *" })
	})
}

func TestASlowControlKeepsToItsTask(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	var answer atomic.Bool
	defer answer.Store(true)
	s.beforeControl = func(admin.Action) bool { return !assert.Eventually(t, answer.Load, patience, 10*time.Millisecond) }
	s.add(idle("slow", succeed), idle("other", succeed))
	p := s.open("task=slow")
	p.click("#detail [data-verb=pause]")
	p.shows("#detail-note", "Pausing slow…")
	p.click("#close")
	p.shows("#toast", "Pausing slow…")
	p.click(row(2) + ".name")
	answer.Store(true)
	p.mentions("#failures", "Could not pause slow: you are not allowed")
	assert.Empty(t, p.text("#detail-note"))
	p.click("#close")
	p.click("#failures button")
	p.shows("#failures", "")
}

func TestTheAddressNamesTheOpenTask(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	const name = "tenant/42#sync&a=1"
	s.add(idle(name, succeed))
	p := s.open("")
	p.click(row(1) + ".name")
	p.shows("#detail-name", name)
	address := p.eval(`() => location.href`)
	require.NoError(t, p.NavigateBack())
	p.shows("#detail-name", "")
	p.shows("#tasks .name", name)

	p.visit("about:blank")
	p.visit(address)
	p.shows("#detail-name", name)
	require.NoError(t, p.Keyboard.Type(input.Escape))
	p.await("the address to lose the task", func() string { return p.eval(`() => location.hash`) }, func(got string) bool { return got == "#window=3600000" })
}

func TestTheKeyboardKeepsItsPlace(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	for i := range 55 {
		s.add(dueIn(time.Duration(60+i)*time.Minute, fmt.Sprintf("task-%02d", i), succeed))
	}
	p := s.open("sort=next")
	require.NoError(t, p.find(row(2)+".name").Focus())
	require.NoError(t, p.Keyboard.Type(input.Tab))
	reschedule := func(name string, delay time.Duration) {
		later, err := trigger.FixedRate(time.Hour, trigger.InitialDelay(delay))
		require.NoError(t, err)
		require.NoError(t, s.own.Reschedule(t.Context(), name, later))
		p.refresh()
	}
	place := func() string {
		return p.eval(`() => document.activeElement.closest('tr')?.firstElementChild.firstChild.textContent`)
	}

	reschedule("task-01", 30*time.Minute) // it moves up
	p.shows(row(1)+".name", "task-01")
	assert.Equal(t, "task-01", place())
	reschedule("task-01", 3*time.Hour) // it belongs on the last page
	p.mentions("#tasks .name", "task-25")
	assert.Equal(t, "task-01", place())

	require.NoError(t, p.Keyboard.Type(input.Tab, input.Enter))
	p.await("the focus to pass from Pause to Resume", p.focused, func(got string) bool { return got == "Resume" })

	p.click("#following")
	p.await("the next page's first task to have the focus", p.focused, func(got string) bool { return got == "task-26" })
	assert.Equal(t, "0", p.eval(`() => String(scrollY)`))
}

// plain is a scheduler whose futures have no controls.
type plain struct{ scheduling.TaskScheduler }

func (s plain) Schedule(task scheduling.Task) (scheduling.Future, error) {
	future, err := s.TaskScheduler.Schedule(task)
	return struct{ scheduling.Future }{future}, err
}

func TestASchedulerWithoutControlsHasNoButtons(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	require.NoError(t, s.own.SetNamedScheduler("plain", plain{s.own.Schedulers()[""]}))
	require.NoError(t, s.own.Add(registrar.FixedRateTask{Name: "job", Run: block, Period: time.Hour, Scheduler: "plain"}))
	p := s.open("")
	p.shows(row(1)+".state .badge", "running")
	assert.Empty(t, p.text("[data-verb]"))
	p.click(row(1) + ".name")
	p.shows("[data-verb]", "Cancel task…") // the one control that every scheduler has
}
