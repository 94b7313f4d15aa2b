package admin

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/tag"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

const (
	maxValue    = 1000
	previewRuns = 3
)

// newTrigger reads a schedule for the task from the keys of a tag.
func newTrigger(task registrar.ScheduledTask, fields map[string]string) (trigger.Trigger, error) {
	values, err := tagValues(fields)
	if err != nil {
		return nil, err
	}
	spec, problems := values.Build()
	if len(problems) > 0 {
		texts := make([]string, len(problems))
		for i, p := range problems {
			texts[i] = p.Error()
		}
		return nil, badRequest("%s", strings.Join(texts, "\n"))
	}
	if spec.Disabled {
		return nil, badRequest(`a live task cannot be disabled with "-"; pause it`)
	}

	// Moving a task from 02:30 to 03:30 must not move it to another zone as well.
	d, old := trigger.Describe(spec.Trigger), task.Status.Schedule
	if d.Kind == old.Kind {
		if values[tag.Zone].Text == "" && d.Zone == time.Local {
			d.Zone = old.Zone
		}
		if values[tag.DST].Text == "" {
			d.FollowClock = old.FollowClock
		}
		if values[tag.Misfire].Text == "" {
			d.Misfire = old.Misfire
		}
		d.FromStart = old.FromStart
	}
	if task.Trigger, err = d.Trigger(); err == nil {
		err = task.Validate() // the task's policy may not go with the new schedule
	}
	if err != nil {
		return nil, badRequest("%v", cmp.Or(errors.Unwrap(err), err))
	}
	return task.Trigger, nil
}

func tagValues(fields map[string]string) (tag.Values, error) {
	keys := []string{tag.Cron, tag.FixedRate, tag.FixedDelay, tag.Zone, tag.DST, tag.Misfire, tag.TimeUnit}
	values, schedules := tag.Values{}, 0
	for _, given := range slices.Sorted(maps.Keys(fields)) {
		text := strings.TrimSpace(fields[given])
		i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, given) })
		switch {
		case i < 0:
			return nil, badRequest("schedule key %.40q is unknown; use %s", given, strings.Join(keys, ", "))
		case len(text) > maxValue:
			return nil, badRequest("%s is %d bytes long; the limit is %d", keys[i], len(text), maxValue)
		case text == "":
			continue
		case i < 3:
			schedules++
		}
		values[keys[i]] = tag.Value{Text: text}
	}
	if schedules != 1 {
		return nil, badRequest("%d schedules are given; give one of cron, fixedRate and fixedDelay", schedules)
	}
	return values, nil
}

type previewJSON struct {
	Schedule scheduleJSON `json:"schedule"`
	// Next is for cron only: a rate or delay carries on from the task's last run.
	Next []stamp `json:"next,omitempty"`
}

func (h *handler) servePreview(w http.ResponseWriter, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	fields := map[string]string{}
	for key := range query {
		if key != "api" && key != "name" {
			fields[key] = query.Get(key)
		}
	}
	t, err := newTrigger(task, fields)
	if err != nil {
		return err
	}
	d := trigger.Describe(t)
	answer := previewJSON{Schedule: scheduleOf(d)}
	if d.Kind == trigger.KindCron {
		now := time.Now()
		for at := range occurrences(t, now, now) {
			if answer.Next = append(answer.Next, stamp(at)); len(answer.Next) == previewRuns {
				break
			}
		}
	}
	return writeJSON(w, http.StatusOK, answer)
}
