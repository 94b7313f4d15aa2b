package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// actuatorJSON is the answer of Spring Boot's /actuator/scheduledtasks:
// https://docs.spring.io/spring-boot/api/rest/actuator/scheduledtasks.html
type actuatorJSON struct {
	Cron       []actuatorTask `json:"cron"`
	FixedDelay []actuatorTask `json:"fixedDelay"`
	FixedRate  []actuatorTask `json:"fixedRate"`
	Custom     []actuatorTask `json:"custom"`
}

type actuatorTask struct {
	Runnable struct {
		Target string `json:"target"`
	} `json:"runnable"`
	Expression    string            `json:"expression,omitempty"`
	InitialDelay  *int64            `json:"initialDelay,omitempty"`
	Interval      *int64            `json:"interval,omitempty"`
	Trigger       string            `json:"trigger,omitempty"`
	NextExecution actuatorExecution `json:"nextExecution,omitzero"`
	LastExecution actuatorExecution `json:"lastExecution,omitzero"`
}

type actuatorExecution struct {
	Time      api.Time          `json:"time"`
	Status    string            `json:"status,omitempty"`
	Exception actuatorException `json:"exception,omitzero"`
}

type actuatorException struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (h *handler) serveActuator(w http.ResponseWriter, r *http.Request, _ url.Values) error {
	none := []actuatorTask{}
	answer := actuatorJSON{none, none, none, none}
	for _, task := range h.registrar.Tasks() {
		d := task.Status.Schedule
		// Spring registers no disabled task, and its endpoint lists no one-time task.
		if task.Status.State == scheduling.StateDisabled || d.Kind == trigger.KindOneTime {
			continue
		}
		t := h.actuatorTaskOf(task)
		delay, interval := d.InitialDelay.Milliseconds(), d.Period.Milliseconds()
		switch {
		case d.IsRule(): // Spring's clients would read it as cron
			t.Trigger = d.String()
			answer.Custom = append(answer.Custom, t)
		case d.Kind == trigger.KindCron:
			t.Expression = d.Expression
			answer.Cron = append(answer.Cron, t)
		case d.Kind == trigger.KindFixedDelay:
			t.InitialDelay, t.Interval = &delay, &interval
			answer.FixedDelay = append(answer.FixedDelay, t)
		case d.Kind == trigger.KindFixedRate:
			t.InitialDelay, t.Interval = &delay, &interval
			answer.FixedRate = append(answer.FixedRate, t)
		default:
			t.Trigger = cmp.Or(d.Expression, fmt.Sprintf("%T", task.Trigger))
			answer.Custom = append(answer.Custom, t)
		}
	}
	setActuatorType(w, r)
	return writeJSON(w, http.StatusOK, answer)
}

func (h *handler) actuatorTaskOf(task registrar.ScheduledTask) (t actuatorTask) {
	t.Runnable.Target = task.Name
	if next := task.Status.Next; !next.IsZero() {
		t.NextExecution.Time = api.At(next)
	}
	switch last := task.Status.Last; {
	case failing(&task.Status):
		t.LastExecution = actuatorExecution{Time: api.At(last.Start), Status: "ERROR"}
		if last.Err != nil {
			t.LastExecution.Exception = actuatorException{Type: fmt.Sprintf("%T", last.Err), Message: h.errorText(last.Err)}
		}
	case last.Outcome == scheduling.OutcomeSucceeded:
		t.LastExecution = actuatorExecution{Time: api.At(last.Start), Status: "SUCCESS"}
	}
	return t
}
