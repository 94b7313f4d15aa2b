package admin

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
)

// This file refuses a command whose sender was looking at something that has changed since.

func changed(format string, args ...any) error {
	return refuse(http.StatusConflict, format+"; nothing was done, so look again", args...)
}

func (h *handler) checkSeen(ctx context.Context, c command) error {
	seen := c.Seen
	if seen.Count != nil && slices.Contains(longVerbs(), c.Verb) {
		return h.checkSeenInstances(ctx, c)
	}
	if seen == (api.Seen{Count: seen.Count}) {
		return nil
	}
	task, err := h.findSubject(ctx, c.Task, c.key())
	if err != nil {
		return err
	}
	now := h.statusOf(&task.Status)
	differs := func(seen, now api.Time) bool { return !seen.IsZero() && seen.UnixMicro() != now.UnixMicro() }
	switch {
	case seen.Schedule != nil && !sameSchedule(*seen.Schedule, now.Schedule):
		return changed("the schedule has been changed, and is now %v", now.Schedule)
	case differs(seen.Next, now.Next):
		return changed("the time of the next run has changed")
	case differs(seen.Failed, now.Failed):
		return changed("that occurrence is no longer the one to retry")
	case differs(seen.RunningSince, now.RunningSince):
		return changed("that run has ended")
	}
	return nil
}

func (h *handler) checkSeenInstances(ctx context.Context, c command) error {
	m, err := h.methodFor(ctx, c)
	if err != nil {
		return err
	}
	now, err := m.count(ctx, c.selection())
	return cmp.Or(err, checkSeenCount(c, now.Count))
}

// sameSchedule leaves out the words, which differ for an instance.
func sameSchedule(a, b api.Schedule) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.Zone == b.Zone && a.Misfire == b.Misfire && maps.Equal(a.Keys, b.Keys)
}

// checkSeenCount is for a command that would reach n occurrences or instances.
func checkSeenCount(c command, n int) error {
	if c.Seen.Count != nil && n > *c.Seen.Count {
		return changed("it would now reach %d, and not %d", n, *c.Seen.Count)
	}
	return nil
}
