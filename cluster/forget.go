package cluster

import (
	"context"
	"fmt"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/scheduling"
)

// Forget deletes all that is stored under a name: the task or the instances, and their long history.
// It fails with [scheduling.ErrInUse] for a name that is scheduled here, and for a method that any
// live replica runs. A task that is scheduled again, or that another replica still has, starts afresh.
func (s *Scheduler) Forget(ctx context.Context, name string) error {
	if err := checkName("name", name); err != nil {
		return taskError(name, err)
	}
	if err := s.checkUnused(ctx, name); err != nil {
		return taskError(name, err)
	}
	err := s.eachPage(ctx, store.ListQuery{Name: name}, "", func(rows []link.Copy) error { return s.removeRows(ctx, rows) })
	if err == nil {
		err = s.link.Erase(ctx, name, "")
	}
	if err == nil {
		err = saved.Erase(ctx, s.link, []string{name}, "")
	}
	if err != nil {
		return taskError(name, err)
	}
	// A replica that still has the task declares it again at its next heartbeat.
	return taskError(name, link.Await(ctx, func() error {
		return link.RetryLocked(ctx, func() error { return roster.Recall(s.link) })
	}))
}

func (s *Scheduler) checkUnused(ctx context.Context, name string) error {
	s.mu.Lock()
	here, self := s.tasks[name] != nil, int64(0)
	for r := range s.runs {
		here = here || r.id.Name == name
	}
	if s.session != nil {
		self = s.session.view().Self
	}
	s.mu.Unlock()
	if here {
		return fmt.Errorf("%w: it is scheduled here; cancel it on every replica first", scheduling.ErrInUse)
	}
	view, err := roster.Read(ctx, s.link)
	for _, member := range view.MembersWith(name) {
		if member != self { // This replica's own entry may be a heartbeat behind.
			return fmt.Errorf("%w: another replica runs its instances; stop that first, or call DeleteAll", scheduling.ErrInUse)
		}
	}
	return err
}

// removeRows removes them whatever they have become. It waits for a transaction that has one.
func (s *Scheduler) removeRows(ctx context.Context, rows []link.Copy) error {
	left, err := s.link.Remove(rows)
	c := caller{ctx: ctx, link: s.link}
	for len(left) > 0 && err == nil {
		var row link.Copy
		row, err = c.Load(left[0].ID)
		gone := row.Version == 0
		if err == nil && !gone {
			gone, err = c.Swap(s.link.Removal(row), 0)
		}
		if gone {
			left = left[1:]
		}
	}
	return err
}
