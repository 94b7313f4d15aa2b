package admin_test

import (
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestControlsReachEveryReplicaAndOutlastARestart(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	job := registrar.CronTask{Name: "job", Run: succeed, Expression: "* * * * * *", Options: []trigger.Option{trigger.OnMisfire(trigger.MisfireAll)}}
	s.add(job)
	p := s.open("task=job")
	p.click(verb("pause"))
	p.mentions("dialog", "reaches all replicas")
	p.fill("[name=reason]", "the <b>bank</b> is down")
	p.press(input.Enter)
	p.says("Paused job across all replicas")
	s.await("job", func(status scheduling.Status) bool { return status.PauseReason == "the <b>bank</b> is down" })

	s.down.Store(true)
	require.NoError(t, s.own.Destroy(t.Context()))
	p.refresh()
	p.matches("#offline", `stale: it is from \d\d:\d\d:\d\d, \w+ ago`)
	first := p.text("#offline")
	p.await("the age to grow", func() string { return p.text("#offline") }, func(got string) bool { return got != first })
	s.mount(s.replica("web-3"))
	require.NoError(t, s.own.Add(job))
	s.down.Store(false)
	p.shows("#offline", "")
	p.matches("#paused", `^Paused for .*: the <b>bank</b> is down$`)

	p.click(verb("resume"))
	p.matches("dialog p", `^\d+ occurrences? ha\w+ passed. .*catching up runs`)
	p.click(".answer")
	s.await("job", func(status scheduling.Status) bool { return status.PausedAt.IsZero() && status.Overdue == 0 })
	assert.Zero(t, status(s.other, "job").Dropped)
}

func TestEachControlSaysHowFarItReaches(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(idle("job", block))
		p := s.open("task=job")
		p.click(verb("cancel"))
		p.click("#back")
		assert.Equal(t, scheduling.StateScheduled, status(s.own, "job").State)
		p.click(verb("cancel"))
		p.answer("Cancel the task")
		if !s.shared {
			p.shows("#state", "cancelled")
			p.shows("[data-verb]", "")
			return
		}
		p.says("Cancelled job on this replica only")
		p.mentions("#details", "The others go on running it")
		p.click(verb("runNow"))
		p.answer("Run now")
		p.mentions("#runs .running", "on web-2")
		p.click(verb("runNow"))
		p.mentions("dialog", "It waits for the run in flight")
		p.answer("Run now")
		p.mentions("#requested", "A manual run has been asked for")
		p.click("[data-verb=interrupt]")
		p.mentions("dialog", "cancels 1 run in flight")
		p.answer("Interrupt")
		p.mentions("#runs", "interrupted")
	})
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
	p.shows(row(1)+".status", "running")
	assert.Empty(t, p.text("[data-verb]"))
	p.click(row(1) + ".name")
	p.shows("[data-verb]", "Cancel task") // the one control that every scheduler has
}
