package instance

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// mostFailures is how many changes may fail before the rest are not tried.
const mostFailures = 100

// Each changes every instance of a selection, and counts those of which change reports that it did.
// It makes many changes at once, which a store then takes in a few calls.
// It passes over some that fail, since transactions may have them locked, and names the first.
// When ctx ends it waits for the changes in flight, so that the count is true.
func Each(ctx context.Context, set Set, which Selection, change func(ctx context.Context, key string) (bool, error)) (count int, _ error) {
	var failures int
	var firstFailure error
	err := set.EachKey(ctx, which, func(keys []string) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		did, errs := make([]bool, len(keys)), make([]error, len(keys))
		var changes sync.WaitGroup
		for i, key := range keys {
			changes.Go(func() { did[i], errs[i] = change(context.WithoutCancel(ctx), key) })
		}
		changes.Wait()

		for i, err := range errs {
			switch {
			case err == nil && did[i]:
				count++
			case err != nil && !errors.Is(err, ErrNotFound):
				failures++
				if firstFailure == nil {
					firstFailure = fmt.Errorf("instance %q: %w", keys[i], err)
				}
			}
		}
		if failures >= mostFailures {
			return errors.New("the rest were not tried")
		}
		return nil
	})
	if failures > 0 {
		err = errors.Join(fmt.Errorf("%d could not be changed, among them %w", failures, firstFailure), err)
	}
	return count, err
}
