package registrar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/scheduling"
)

// Health is for a readiness probe. It fails before Start, after Destroy, and while a
// scheduler's store is out of reach. A task that fails is no reason, and nor is the
// post-processor's property scheduling.enabled=false.
func (r *ScheduledTaskRegistrar) Health(ctx context.Context) error {
	r.mu.Lock()
	started, destroyed := r.started, r.destroyed != nil
	r.mu.Unlock()
	switch {
	case destroyed:
		return errors.New("registrar: it is destroyed")
	case !started:
		return errors.New("registrar: it has not been started")
	}
	var errs []error
	schedulers := r.Schedulers()
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if s, ok := schedulers[name].(scheduling.HealthChecker); ok {
			if err := s.Health(ctx); err != nil && name == "" {
				errs = append(errs, fmt.Errorf("registrar: the default scheduler: %w", err))
			} else if err != nil {
				errs = append(errs, fmt.Errorf("registrar: scheduler %q: %w", name, err))
			}
		}
	}
	return errors.Join(errs...)
}
