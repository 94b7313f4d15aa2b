package scheduling

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

const (
	maxKey  = 255
	maxData = 256 << 10
)

// Instances is a field that declares a method with any number of schedules, which are made at
// run time. Each has a key, a trigger and data:
//
//	type Orders struct {
//		Expiry scheduling.Instances[Order] `method:"Expire" scheduler:"cluster" retries:"5"`
//	}
//
//	func (o *Orders) Expire(ctx context.Context, order Order) error
//
// The field works from Start until Destroy. On the cluster its instances are stored, and every
// replica sees them; the pool keeps them in memory.
//
// A key is 1 to 255 bytes of UTF-8 without NUL, and is compared byte for byte. Data is kept as
// JSON, of up to 256 KiB. Two runs of one key never overlap. An instance is removed when its last
// run succeeds. One that has failed for good stays for 14 days, to be seen, retried or deleted.
type Instances[T any] struct {
	instanceField //nolint:unused // Package instance reaches it through its promoted method.
}

// instanceField has no T, so that the post-processor can convert any Instances to one of raw JSON.
type instanceField = instance.Field //nolint:unused // as above

// ErrNoInstance is the error for controlling a key that no instance has.
var ErrNoInstance = instance.ErrNotFound

// Put creates or replaces an instance, and returns once that is stored.
//
// The same recurring trigger again changes only the data. Any other trigger replaces a recurring one
// as in [Controller.Reschedule], so what is due runs first. A one-time instance starts afresh: its
// delay counts from now, and it runs again even if it has run or is running. A pause stays.
func (in *Instances[T]) Put(ctx context.Context, key string, t trigger.Trigger, data T, opts ...WriteOption) error {
	_, err := in.put(ctx, instance.Put{Key: key, Trigger: t, Options: applyAll(opts)}, data)
	return err
}

// PutIfAbsent is Put, unless an instance has that key. One that is running, or has failed
// for good, still has it.
func (in *Instances[T]) PutIfAbsent(ctx context.Context, key string, t trigger.Trigger, data T, opts ...WriteOption) (created bool, err error) {
	return in.put(ctx, instance.Put{Key: key, Trigger: t, IfAbsent: true, Options: applyAll(opts)}, data)
}

func (in *Instances[T]) put(ctx context.Context, p instance.Put, data T) (written bool, err error) {
	err = in.withKey(ctx, p.Key, func(set instance.Set, _ string) error {
		if err := fillPut(&p, data); err != nil {
			return err
		}
		written, err = set.PutInstance(ctx, p)
		return err
	})
	return written, err
}

// fillPut checks a put's trigger, and gives it the data.
func fillPut[T any](p *instance.Put, data T) error {
	text, err := json.Marshal(&data)
	switch {
	case p.Trigger == nil:
		return errors.New("the trigger is nil; pass one from package trigger")
	case err != nil:
		return fmt.Errorf("its data cannot be encoded as JSON: %w", err)
	case len(text) > maxData:
		return fmt.Errorf("its data is %d bytes of JSON, and the limit is %d; store it elsewhere, and put its id", len(text), maxData)
	case !utf8.Valid(text):
		return errors.New("its data is not UTF-8; put it as a []byte")
	}
	p.Data = string(text)
	return nil
}

// Delete removes an instance. A run in flight goes on, and is not retried.
func (in *Instances[T]) Delete(ctx context.Context, key string, opts ...WriteOption) (found bool, err error) {
	err = in.withKey(ctx, key, func(set instance.Set, _ string) error {
		found, err = set.DeleteInstance(ctx, key, applyAll(opts))
		return err
	})
	return found, err
}

// Pause is [Controller.Pause] for one instance. The registrar pauses the whole method by its name.
func (in *Instances[T]) Pause(ctx context.Context, key string) error {
	return in.edit(ctx, key, func(s *plan.Step) { s.Pause("") })
}

// Resume is [Controller.Resume] for one instance.
func (in *Instances[T]) Resume(ctx context.Context, key string) error {
	return in.edit(ctx, key, (*plan.Step).Resume)
}

// ResumeAndCatchUp is Resume as if the pause had been downtime: the occurrence that was pending
// runs, and the trigger's misfire policy says which of the others do.
func (in *Instances[T]) ResumeAndCatchUp(ctx context.Context, key string) error {
	return in.edit(ctx, key, (*plan.Step).ResumeAndCatchUp)
}

// RunNow is [Controller.RunNow] for one instance. If the run succeeds, a one-time instance is over,
// and does not run again at its time. For one that has failed for good, it is Retry.
func (in *Instances[T]) RunNow(ctx context.Context, key string) error {
	return in.edit(ctx, key, (*plan.Step).RunNow)
}

// Backfill runs an instance's occurrences from from up to but not including to, oldest first, by
// the rules of the registrar's Backfill. Its Status.Backfill shows the progress.
func (in *Instances[T]) Backfill(ctx context.Context, key string, from, to time.Time) error {
	return in.withKey(ctx, key, func(set instance.Set, _ string) error {
		return set.EditInstance(ctx, key, func(s *plan.Step) error {
			times, err := plan.BackfillTimes(s.Trigger, trigger.Describe(s.Trigger), from, to, s.Now.In(nil))
			if err != nil {
				return fmt.Errorf("backfill: %w", err)
			}
			// A pending occurrence that a pause of the method has passed over must not count as under way.
			s.CatchUp()
			return s.Backfill(times)
		})
	})
}

// CancelBackfill gives up the occurrences of an instance's backfill that have not begun. A run in
// flight goes on, and is not retried.
func (in *Instances[T]) CancelBackfill(ctx context.Context, key string) error {
	return in.edit(ctx, key, (*plan.Step).CancelBackfill)
}

func (in *Instances[T]) edit(ctx context.Context, key string, change func(*plan.Step)) error {
	return in.withKey(ctx, key, func(set instance.Set, _ string) error {
		return set.EditInstance(ctx, key, func(s *plan.Step) error {
			change(s)
			return nil
		})
	})
}

// withKey is with, for a call about one instance.
func (in *Instances[T]) withKey(ctx context.Context, key string, call func(set instance.Set, name string) error) error {
	return in.with(ctx, func(set instance.Set, name string) error {
		if err := checkInstanceKey(key); err != nil {
			return err
		}
		if err := call(set, name); err != nil {
			return fmt.Errorf("instance %q: %w", key, err)
		}
		return nil
	})
}

// with makes a call on the field's set, and names the method in any error.
func (in *Instances[T]) with(ctx context.Context, call func(set instance.Set, name string) error) error {
	b := instance.BindingOf(in)
	if b == nil {
		return fmt.Errorf("scheduling: this %T is not bound; use it after Start, on the component that Start was given", in)
	}
	set, err := b.Set(ctx)
	if err == nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = call(set, b.Name)
	}
	if err != nil {
		return taskError(b.Name, err)
	}
	return nil
}

func checkInstanceKey(key string) error {
	if key == "" {
		return errors.New("the key is empty; give each instance one, such as its order's id")
	}
	return checkKey("key", key)
}

func checkKey(what, key string) error {
	switch {
	case len(key) > maxKey:
		return fmt.Errorf("%s %.40q… is %d bytes long, and the limit is %d; shorten it", what, key, len(key), maxKey)
	case !utf8.ValidString(key) || strings.ContainsRune(key, 0):
		return fmt.Errorf("%s %q is not text; use UTF-8 without NUL", what, key)
	}
	return nil
}

func applyAll(opts []WriteOption) (o instance.Options) {
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	return o
}
