package scheduling

import (
	"cmp"
	"context"
	"errors"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// Retry makes an instance's latest occurrence that failed for good again, with the same Scheduled and
// Previous and with all its retries, also during a pause. It returns once the request is stored. If
// there is no such occurrence, the error is [ErrNotFailed].
func (in *Instances[T]) Retry(ctx context.Context, key string) error {
	return in.withKey(ctx, key, func(set instance.Set, _ string) error {
		return set.EditInstance(ctx, key, (*plan.Step).Retry)
	})
}

// RetryAll is Retry for every instance that List would give as failed, on all pages: it goes by q's
// Prefix and After alone. It gives how many it retried, also with an error or when ctx ends.
func (in *Instances[T]) RetryAll(ctx context.Context, q InstanceQuery) (count int, err error) {
	err = in.with(ctx, func(set instance.Set, _ string) error {
		if err := cmp.Or(checkKey("prefix", q.Prefix), checkKey("key", q.After)); err != nil {
			return err
		}
		failed := instance.Selection{From: max(q.Prefix, instance.After(q.After)), Prefix: q.Prefix, Failed: true}
		count, err = instance.Each(ctx, set, failed, func(ctx context.Context, key string) (bool, error) {
			err := set.EditInstance(ctx, key, retryIfFailed)
			if errors.Is(err, ErrNotFailed) {
				return false, nil
			}
			return true, err
		})
		return err
	})
	return count, err
}

// retryIfFailed looks again, since the instance may have changed after it was listed.
func retryIfFailed(s *plan.Step) error {
	if !s.Ended() && !s.LatestFailed() {
		return ErrNotFailed
	}
	return s.Retry()
}
