package cluster

import (
	"context"
	"slices"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/gate"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// limitWait tells which limit a method's due instances wait for. It goes by the store, so that any process
// can tell, and looks at the first thousand groups.
func (t *task) limitWait(ctx context.Context) (wait scheduling.LimitWait, err error) {
	d, l := t.defined(), t.s.link
	var groups []string
	if slices.ContainsFunc(d.Limits, limit.Rule.IsPerGroup) {
		if groups, err = l.Groups(ctx, store.GroupQuery{Queue: stored.LineQueue(t.name), Limit: groupsPerListing}); err != nil {
			return wait, err
		}
	}
	for _, rule := range d.Limits {
		of, err := t.waitFor(ctx, rule, groups)
		if err != nil {
			return wait, err
		}
		if of.Waiting > wait.Waiting {
			wait = of
		}
	}
	return wait, nil
}

// waitFor counts the due instances for which the rule has no room.
func (t *task) waitFor(ctx context.Context, rule limit.Rule, groups []string) (scheduling.LimitWait, error) {
	if !rule.PerGroup {
		groups = []string{""}
	}
	var bounds []limit.Bound
	for _, group := range groups {
		bounds = append(bounds, limit.Bounds([]limit.Rule{rule}, t.name, nil, group)...)
	}
	full, err := gate.Full(ctx, t.s.link, t.name, bounds)
	wait := scheduling.LimitWait{Limit: rule.String()}
	if err != nil || !slices.Contains(full, true) {
		return wait, err
	}
	if !rule.PerGroup {
		wait.Waiting, err = t.countDue(ctx)
		return wait, err
	}
	for i, group := range groups {
		if full[i] {
			wait.Groups = append(wait.Groups, group)
		}
	}
	wait.Waiting, err = t.s.link.Count(ctx, store.CountQuery{Queue: stored.LineQueue(t.name), Groups: wait.Groups, Limit: instance.MaxCount})
	wait.Groups = wait.Groups[:min(len(wait.Groups), limit.ShownGroups)]
	return wait, err
}

// countDue counts a method's due instances, up to [instance.MaxCount].
func (t *task) countDue(ctx context.Context) (due int, _ error) {
	for _, queue := range stored.WorkQueues(t.name) {
		n, err := t.s.link.Count(ctx, store.CountQuery{Queue: queue, Limit: instance.MaxCount})
		if err != nil {
			return 0, err
		}
		due += n
	}
	return min(due, instance.MaxCount), nil
}
