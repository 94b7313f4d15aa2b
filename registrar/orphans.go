package registrar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/scheduling"
)

// An orphanKeeper is a cluster scheduler, whose store outlasts the code that filled it.
type orphanKeeper interface {
	Orphans(context.Context) ([]scheduling.Orphan, error)
	Forget(ctx context.Context, name string) error
}

// Orphans lists the stored tasks and methods that no live replica has, the most overdue first, and up to
// a hundred for each scheduler. It makes a few calls to each store, however much is stored.
func (r *ScheduledTaskRegistrar) Orphans(ctx context.Context) ([]scheduling.Orphan, error) {
	var orphans []scheduling.Orphan
	err := r.eachKeeper(func(scheduler string, keeper orphanKeeper) error {
		found, err := keeper.Orphans(ctx)
		for _, orphan := range found {
			if !r.isDisabled(orphan.Name) {
				orphan.Scheduler = scheduler
				orphans = append(orphans, orphan)
			}
		}
		return err
	})
	slices.SortStableFunc(orphans, func(a, b scheduling.Orphan) int { return cmp.Compare(b.Overdue, a.Overdue) })
	return orphans, err
}

// Forget deletes all that any scheduler has stored under a name: the task or the instances, and their
// history. It fails with [scheduling.ErrInUse] for a name that is scheduled here, or a method that is anywhere.
func (r *ScheduledTaskRegistrar) Forget(ctx context.Context, name string) error {
	stores := false
	err := r.eachKeeper(func(_ string, keeper orphanKeeper) error {
		stores = true
		return keeper.Forget(ctx, name)
	})
	if !stores {
		return taskError(name, fmt.Errorf("%w: no scheduler here can forget a name; only a cluster scheduler can", errors.ErrUnsupported))
	}
	return err
}

// eachKeeper calls use once for each scheduler that has orphans, even if it has several names.
func (r *ScheduledTaskRegistrar) eachKeeper(use func(scheduler string, keeper orphanKeeper) error) error {
	schedulers := r.Schedulers()
	var seen []orphanKeeper
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if keeper, ok := schedulers[name].(orphanKeeper); ok && !slices.Contains(seen, keeper) {
			seen = append(seen, keeper)
			errs = append(errs, use(name, keeper))
		}
	}
	return errors.Join(errs...)
}

func (r *ScheduledTaskRegistrar) isDisabled(name string) bool {
	v, found := r.view(name)
	return found && v.disabled
}
