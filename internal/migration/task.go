package migration

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// taskJSON is the first line of a task's row. Each further line is a record of its history.
type taskJSON struct {
	// Variants are the schedules that replicas declared, the one in force last.
	Variants []struct {
		Schedule   scheduleJSON `json:"schedule"`
		ZoneOffset string       `json:"zoneOffset"`
		Since      stored.Stamp `json:"since"`
	} `json:"variants"`
	Override *scheduleJSON `json:"override"`
	// Changed is set until the cursor has been moved to the schedule in force, and Backlog
	// while the schedule that it replaced may be owed more runs.
	Changed bool `json:"changed"`
	Backlog struct {
		Schedule *scheduleJSON `json:"schedule"`
		Until    stored.Stamp  `json:"until"`
	} `json:"backlog"`
	Paused bool  `json:"paused"`
	Token  int64 `json:"token"`
	workJSON
	totalsJSON

	// Notes is missing exactly when the first release wrote the row last. That erased Annex too.
	Notes *format1.Notes `json:"notes"`
	Annex bool           `json:"annex"`
}

// relatedNames gives the rows among the tasks that a page's conversion looks at. Instances need their
// method's. A task and a method of one name, as when the one has become the other, now share a row.
func relatedNames(part Part, page Page) (names []string) {
	if part.Kind == Instances {
		return []string{methodPrefix + part.Name}
	}
	for _, row := range page.Tasks {
		name, isMethod := methodName(row)
		if !isMethod {
			name = methodPrefix + row.Name
		}
		names = append(names, name)
	}
	return names
}

// task converts a row among the tasks, together with its namesake. Whichever of the two is moved
// first so makes the whole row.
func (c *converter) task(old Task) store.Row {
	declared, method := old, c.related[methodPrefix+old.Name]
	name, isMethod := methodName(old)
	if isMethod {
		declared, method = c.related[name], old
	}
	id, s := store.ID{Name: name}, &stored.State{}
	if declared.Name != rosterName {
		var err error
		s, err = decodeTask(declared, c.now)
		if err != nil {
			return c.carryOver(id, strings.TrimSuffix(declared.Data+"\n"+declared.Annex, "\n"), err)
		}
	}
	switch m, err := decodeMethod(method); {
	case err == nil:
		s.Method, s.Summary = m.method(), m.summary()
	case !s.Exists():
		return c.carryOver(id, method.Data, err)
	default:
		c.damage = append(c.damage, damage{id, fmt.Errorf("the row of its method, %q, is left out: %w", method.Data, err)})
	}
	row := store.Row{ID: id, Version: firstVersion}
	stored.Place(&row, &plan.Step{State: &s.Plan, Totals: &s.Totals, Now: c.now})
	if row.Queue == "" && !row.Due.IsZero() {
		row.Queue = stored.NobodysQueue() // A replica that has the task takes it from there when it declares it.
	}
	row.State = s.Encode()
	return row
}

func decodeTask(row Task, now plan.Time) (*stored.State, error) {
	lines := strings.Split(row.Data, "\n")
	var j taskJSON
	if err := json.Unmarshal([]byte(lines[0]), &j); err != nil {
		return nil, err
	}
	s := &stored.State{Totals: j.totals(), History: lines[1:], Token: j.Token}
	if err := j.applySchedules(s); err != nil {
		return nil, err
	}
	inForce, _ := s.InForce().Describe() // A zone that this process lacks only changes how times are shown.
	cmp.Or(j.Notes, &format1.Notes{}).Apply(&s.Plan, &s.Totals, cmp.Or(inForce.Zone, time.Local))
	j.apply(&s.Plan)
	if j.Notes == nil {
		format1.RecallOwed(&s.Totals, s.History)
	}
	if plan.CallsUser(&inForce) {
		format1.RecallQuestion(&s.Plan, s.Variants[0].Since.Time())
	}

	if s.Totals.Runs > 0 { // Only the history tells which of those succeeded.
		latest := s.Plan.Last.Scheduled
		if b := s.Plan.Batch(); b != nil {
			latest = max(latest, b.Backfill.Last)
		}
		s.Plan.Note().SuccessesSince = cmp.Or(latest, s.Variants[0].Since.Time()) + 1
	}

	n := s.Plan.Note()
	n.Paused = j.Paused
	if j.Changed {
		n.Change.At = cmp.Or(n.Change.At, j.Backlog.Until.Time(), now)
		n.Change.Until = cmp.Or(j.Backlog.Until.Time(), n.Change.At)
	}
	if row.Annex != "" && (j.Annex || j.Notes == nil) {
		if err := applyAnnex(row.Annex, &s.Plan); err != nil {
			return nil, fmt.Errorf("its annex: %w", err)
		}
	}
	if inForce.Kind == trigger.KindAfterTask {
		n.Batch = cmp.Or(n.Batch, &plan.Batch{})
		n.Batch.First = inForce.Expression
	}
	return s, nil
}

// applySchedules keeps only the variant in force, and none of its members, since they have all left.
func (j *taskJSON) applySchedules(s *stored.State) error {
	if len(j.Variants) == 0 {
		return errors.New("it has no schedule")
	}
	last := j.Variants[len(j.Variants)-1]
	declaration, declarationErr := last.Schedule.declaration()
	declaration.Schedule.ZoneOffset = last.ZoneOffset
	override, overrideErr := j.Override.schedule()
	replaced, replacedErr := j.Backlog.Schedule.schedule()
	s.Variants, s.Override, s.Replaced = []stored.Variant{{Declaration: declaration, Since: last.Since}}, override, replaced
	return errors.Join(declarationErr, overrideErr, replacedErr)
}
