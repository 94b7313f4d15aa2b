package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const orphanWords = "no live replica has it"

func taskOf(orphan scheduling.Orphan) registrar.ScheduledTask {
	task := registrar.ScheduledTask{
		Task: scheduling.Task{Name: orphan.Name}, Scheduler: orphan.Scheduler,
		Status: scheduling.Status{State: api.Orphaned, Next: orphan.Next, Overdue: orphan.Overdue},
	}
	if orphan.Instances != nil {
		task.Instances = &instance.Method{}
	}
	return task
}

// orphans leaves out the names that the registrar has, as it does before Start or after a Cancel.
func (h *handler) orphans(ctx context.Context) ([]scheduling.Orphan, error) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	orphans, err := h.registrar.Orphans(ctx)
	seen := map[string]bool{}
	return slices.DeleteFunc(orphans, func(orphan scheduling.Orphan) bool {
		_, own := h.registrar.Find(orphan.Name)
		repeated := seen[orphan.Name]
		seen[orphan.Name] = true
		return own || repeated
	}), err
}

// findStored is find, and failing that gives the orphan of that name with its instances, if it has any.
func (h *handler) findStored(ctx context.Context, name string) (registrar.ScheduledTask, *instances, error) {
	task, notFound := h.find(name)
	if !errors.Is(notFound, registrar.ErrNotFound) {
		all, _ := h.registrar.Instances(name)
		return task, all, notFound
	}
	orphans, err := h.orphans(ctx)
	for _, orphan := range orphans {
		if orphan.Name == name {
			return taskOf(orphan), orphan.Instances, nil
		}
	}
	return task, nil, errors.Join(notFound, h.failure(err))
}
