package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// maxPassed bounds the occurrences that are counted.
const maxPassed = 10_000

// serveResumePreview says what a resume would do with the time that a pause has held back.
func (h *handler) serveResumePreview(w http.ResponseWriter, r *http.Request, query url.Values) error {
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	task, err := h.findSubject(ctx, query.Get("name"), query.Get("key"))
	if err != nil {
		return err
	}
	switch {
	case task.Status.State != scheduling.StatePaused && task.SharedState != scheduling.StatePaused:
		return writeJSON(w, http.StatusOK, api.ResumePreview{Words: "It is not paused."})
	case task.Instances == nil:
		return writeJSON(w, http.StatusOK, passedOf(&task, time.Now()))
	}

	all, _ := h.registrar.Instances(task.Name)
	counts, err := all.Counts(ctx)
	if err != nil {
		return err
	}
	answer := api.ResumePreview{Due: counts.Due, More: counts.Due == scheduling.MaxCount, Words: "No instance has come due."}
	if counts.Due > 0 {
		answer.Words = counted(counts.Due, answer.More, "instance has", "instances have") +
			" come due. One-time instances run at once. Recurring ones drop what passed, unless they catch up."
	}
	return writeJSON(w, http.StatusOK, answer)
}

func passedOf(task *registrar.ScheduledTask, now time.Time) (p api.ResumePreview) {
	s, d := &task.Status, task.Status.Schedule
	due := !s.Pending.IsZero() && s.Pending.Before(now)
	switch {
	case d.Kind == trigger.KindAfterTask:
		p.Words = "It runs for each occurrence that the task before it has finished meanwhile."
		return p
	case hasGrid(d):
		p.Passed = countPassed(task, now)
		p.More = p.Passed == maxPassed
	case due && d.Kind == trigger.KindCustom:
		p.Passed, p.More = 1, true
	case due:
		p.Due, p.Words = 1, "One run has come due, and starts at once."
		return p
	}
	if p.Passed == 0 {
		p.Words = "No occurrence has passed."
		return p
	}

	// The pending occurrence runs in any case, and the misfire policy decides on the others.
	p.CatchUp = 1
	if d.Misfire == trigger.MisfireAll {
		p.CatchUp = p.Passed
	}
	p.Words = fmt.Sprintf("%s passed. A resume drops what passed, and catching up runs %s.",
		counted(p.Passed, p.More, "occurrence has", "occurrences have"), catchUpWords(p, task.MaxLateness))
	return p
}

func catchUpWords(p api.ResumePreview, maxLateness time.Duration) string {
	text := "the first"
	switch {
	case p.Passed == 1 && !p.More:
		text = "it"
	case p.CatchUp == p.Passed:
		text = "them all"
	}
	if maxLateness > 0 {
		text += ", but nothing that is over " + api.Rough(maxLateness) + " late"
	}
	return text
}

// countPassed begins with the pending occurrence. While a run holds the schedule there is none, and it
// counts from the start of the pause.
func countPassed(task *registrar.ScheduledTask, now time.Time) (n int) {
	s, d := &task.Status, task.Status.Schedule
	anchor, from := cmp.Or(s.RunningSince, s.Last.Scheduled, s.PausedAt), s.PausedAt
	if !s.Pending.IsZero() {
		if !s.Pending.Before(now) {
			return 0
		}
		n, anchor, from = 1, s.Pending, s.Pending
	}
	d.Misfire = trigger.MisfireSkip
	t, err := remake(task, d)
	if err != nil {
		return n
	}
	for at := range occurrences(t, anchor, from) {
		if !at.Before(now) || n == maxPassed {
			break
		}
		n++
	}
	return n
}

func counted(n int, more bool, one, many string) string {
	switch {
	case more:
		return fmt.Sprintf("%d or more %s", n, many)
	case n == 1:
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
