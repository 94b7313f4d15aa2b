package scheduling

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/trigger"
)

// An InstanceSpec is the arguments of one Put, for [Instances.PutAll].
type InstanceSpec[T any] struct {
	Key     string
	Trigger trigger.Trigger
	Data    T
}

// PutAll is Put for each of specs, whose keys must differ. A store takes up to a thousand in one write.
//
// Keys and data are checked before anything is written. After any other error some may have been put, so
// pass a transaction to have all or none.
func (in *Instances[T]) PutAll(ctx context.Context, specs []InstanceSpec[T], opts ...WriteOption) error {
	return in.with(ctx, func(set instance.Set, _ string) error {
		puts, options := make([]instance.Put, len(specs)), applyAll(opts)
		for i, spec := range specs {
			if err := checkInstanceKey(spec.Key); err != nil {
				return fmt.Errorf("the instance at index %d: %w", i, err)
			}
			puts[i] = instance.Put{Key: spec.Key, Trigger: spec.Trigger, Options: options}
			if err := fillPut(&puts[i], spec.Data); err != nil {
				return fmt.Errorf("instance %q: %w", spec.Key, err)
			}
		}
		// Transactions that lock their rows in one order do not deadlock.
		slices.SortFunc(puts, func(a, b instance.Put) int { return cmp.Compare(a.Key, b.Key) })
		for i := 1; i < len(puts); i++ {
			if puts[i].Key == puts[i-1].Key {
				return fmt.Errorf("instance %q: it is given twice; keep the one that is meant", puts[i].Key)
			}
		}
		return set.PutInstances(ctx, puts)
	})
}

func (m *poolMethod) PutInstances(ctx context.Context, puts []instance.Put) error {
	for _, put := range puts {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, err := m.PutInstance(ctx, put); err != nil {
			return fmt.Errorf("instance %q: %w", put.Key, err)
		}
	}
	return nil
}
