package admin_test

import (
	"context"
	"errors"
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

// These tests are about one rule: a click or a key acts on what the person saw.

func actionsOf(s *service) chan admin.Action {
	actions := make(chan admin.Action, 10)
	s.beforeControl = func(a admin.Action) bool {
		actions <- a
		return true
	}
	return actions
}

func TestNothingMovesUnderThePointer(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	actions := actionsOf(s)
	s.add(idle("a", fail("no")), idle("b", fail("no")), dueIn(2*time.Hour, "c", succeed), dueIn(3*time.Hour, "d", succeed))
	p := s.open("sort=next")
	resting := p.rest(row(3) + "[data-verb=pause]")
	place := func() string {
		return p.eval(`(x, y) => {
			const button = document.elementFromPoint(x, y);
			return button.closest('tr')?.querySelector('.name').textContent + ' at ' + Math.round(button.getBoundingClientRect().y);
		}`, resting.X, resting.Y)
	}
	before := place()

	s.run("a")
	s.run("b")
	p.refresh()
	p.shows("#attention .name", "a|b")
	assert.Equal(t, before, place(), "after two tasks have entered the panel above")

	soon, _ := trigger.After(time.Minute)
	require.NoError(t, errors.Join(s.own.Remove(t.Context(), "a", "b"), s.own.Reschedule(t.Context(), "d", soon)))
	p.refresh()
	p.shows("#tasks .name", "c|d")
	assert.Equal(t, before, place(), "after the rows above have gone, and the order has changed")

	resting.at = time.Now()
	p.fire(resting, 1)
	assert.Equal(t, admin.Action{Verb: admin.VerbPause, Task: "c"}, <-actions)
}

func TestAButtonThatHasJustMovedTakesNoTap(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	actions := actionsOf(s)
	s.add(idle("a", fail("no")), idle("b", succeed))
	p := s.open("")
	p.resize(390, 900)
	p.shows("#tasks .name", "a|b")
	// A finger does not hover, so the page cannot know where it is about to land.
	p.eval(`() => new MutationObserver((_, observer) => {
		observer.disconnect();
		document.querySelector('tbody [data-verb=pause]').dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, detail: 1}));
	}).observe(document.querySelector('#attention'), {childList: true})`)
	s.run("a")
	p.refresh()
	p.says("nothing was done")
	assert.Empty(t, actions)
}

func TestADoubleClickIsOneAction(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	actions := actionsOf(s)
	s.add(idle("a", succeed), idle("b", succeed))
	p := s.open("state=scheduled")
	p.clickTwice(row(1) + "[data-verb=pause]")
	p.shows("#tasks .left .name", "a") // It has left this filter, and keeps its place under the pointer.

	p.click("#states [data-state=all]")
	p.shows("#tasks .left", "")
	p.clickTwice(row(2) + "[data-verb=pause]")
	p.shows(row(2)+"[data-verb]:not([aria-disabled])", "Run now|Resume")
	require.Len(t, actions, 2)
	assert.Equal(t, []admin.Action{{Verb: admin.VerbPause, Task: "a"}, {Verb: admin.VerbPause, Task: "b"}}, []admin.Action{<-actions, <-actions})
}

func TestTheKeyboardKeepsItsPlaceInTheList(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	for i := range 55 {
		s.add(dueIn(time.Duration(60+i)*time.Minute, fmt.Sprintf("task-%02d", i), succeed))
	}
	p := s.open("sort=next")
	require.NoError(t, p.find(row(2)+".name").Focus())
	p.tabTo("Pause")
	reschedule := func(delay time.Duration) {
		later, _ := trigger.FixedRate(time.Hour, trigger.InitialDelay(delay))
		require.NoError(t, s.own.Reschedule(t.Context(), "task-01", later))
		p.refresh()
	}
	place := func() string {
		return p.eval(`() => document.activeElement.closest('tr')?.querySelector('.name').textContent`)
	}

	reschedule(3 * time.Hour) // It belongs on the last page.
	p.mentions("#tasks .name", "task-25")
	assert.Equal(t, "task-01", place())
	reschedule(30 * time.Minute)
	p.shows(row(1)+".name", "task-01")
	assert.Equal(t, "task-01", place())
	p.press(input.Enter)
	s.await("task-01", is(scheduling.StatePaused))
}

func TestEnterTwiceOnAnInstanceRunsNothing(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	actions := actionsOf(s)
	reminders := s.reminders()
	reminders.put("invoice-1", time.Hour)
	p := s.open("task=remind&key=invoice-1")
	p.shows("#state", "scheduled")
	p.tabTo("Pause")
	p.press(input.Enter)
	p.focuses("Resume")
	p.press(input.Enter)
	p.focuses("Pause")

	require.NoError(t, p.find(verb("runNow")).Focus())
	p.press(input.Enter)
	p.mentions("dialog", "makes its one run early")
	p.press(input.Enter)
	p.focuses("Run now")
	require.Len(t, actions, 2)
	assert.Equal(t, []admin.Verb{admin.VerbPause, admin.VerbResume}, []admin.Verb{(<-actions).Verb, (<-actions).Verb})

	p.tabTo("Delete")
	p.press(input.Enter)
	p.focuses("Back")
	p.tabTo("Delete")
	p.press(input.Enter)
	p.shows("#state", "gone")
	assert.Equal(t, "verbs", p.eval(`() => document.activeElement.id`), "the focus stays where its button was")
}

func TestARescheduleAppliesWhatItShowsOrIsRefused(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	s.add(registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=Europe/Berlin 0 30 2 29 2 *"})
	inForce := func(want string) {
		s.await("job", func(status scheduling.Status) bool { return status.Schedule.String() == want })
	}
	p := s.open("task=job")
	p.matches("#details", `29 Feb \d+, 02:30:00.*28 Feb \d+, 20:30:00 your time`)

	p.click(verb("reschedule"))
	p.fill("[name=value]", "0 30 25 * * *")
	p.mentions("#preview", "hour 25")
	p.shows(".answer[aria-disabled]", "Apply")
	p.fill("[name=value]", "0 0 4 1 1 *")
	tokyo, _ := trigger.Cron("CRON_TZ=Asia/Tokyo 0 30 2 29 2 *")
	require.NoError(t, s.other.Reschedule(t.Context(), "job", tokyo))
	p.mentions("#schedule", "Asia/Tokyo")
	p.answer("Apply")
	p.mentions("#messages", "the schedule has been changed")
	inForce("cron 0 30 2 29 2 * in Asia/Tokyo")

	p.click(verb("reschedule"))
	p.choose("[name=kind]", "rrule")
	p.fill("[name=value]", "DTSTART:21000101T090000\nRRULE:FREQ=MONTHLY;BY\n DAY=2TU")
	p.mentions("#preview", "at 09:00 on the second Tuesday of every month")
	p.answer("Apply")
	inForce("rrule FREQ=MONTHLY;BYDAY=2TU in Asia/Tokyo, from 2100-01-01T00:00:00Z")

	p.click(verb("reset"))
	p.mentions("dialog", "The code says at 02:30")
	p.answer("Reset")
	inForce("cron 0 30 2 29 2 * in Europe/Berlin")
}

func TestASlowControlKeepsToItsTask(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	answer := make(chan bool)
	defer close(answer)
	s.beforeControl = func(admin.Action) bool { return <-answer }
	s.add(idle("slow", succeed), idle("other", succeed))
	p := s.open("")
	p.click(row(1) + "[data-verb=pause]")
	p.shows("#toast", "Waiting for the service to pause slow…")
	p.click(row(2) + ".name")
	p.shows(verb("pause")+":not([aria-disabled])", "Pause")
	answer <- false
	p.mentions("#messages", "Could not pause slow: you are not allowed")
}

func TestAStackStaysWhileItIsRead(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	var calls atomic.Int32
	s.add(idle("job", func(context.Context) error {
		if calls.Add(1) == 1 {
			panic("boom")
		}
		return nil
	}))
	s.run("job")
	p := s.open("task=job")
	p.click("#runs summary")
	for range 10 {
		s.run("job")
	}
	p.refresh()
	p.mentions("#runs .left .stack pre", "steady_test.go")
}
