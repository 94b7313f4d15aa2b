package scheduling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

const (
	defaultPage = 100
	maxPage     = 1000
)

// An Instance is one of a method's [Instances] at one moment.
type Instance[T any] struct {
	Key  string
	Data T
	// Group names its group, if the method has groupBy.
	Group string
	// Status is the instance's own. Its State is [StateFailed] once its schedule has ended without a success.
	Status Status
	// Err is why its data or its schedule cannot be decoded.
	Err error
}

// StateFailed is the state of an instance whose schedule has ended without a success.
const StateFailed State = "failed"

// An InstanceQuery asks for a page of instances. The zero value asks for the first hundred.
type InstanceQuery struct {
	// Prefix is what their keys begin with.
	Prefix string
	// After is the last key of the page before.
	After string
	// Failed leaves out all but those whose latest occurrence has failed for good.
	Failed bool
	// Limit is the size of a page, up to 1,000; 100 if zero. A shorter page is the last.
	Limit int
}

// Get gives the instance with that key. If it cannot be decoded, the error is also its Err.
func (in *Instances[T]) Get(ctx context.Context, key string) (_ Instance[T], found bool, err error) {
	var one Instance[T]
	err = in.withView(ctx, key, func(name string, v *instance.View) error {
		one, found = instanceOf[T](name, v), true
		return one.Err
	})
	if errors.Is(err, ErrNoInstance) {
		err = nil
	}
	return one, found, err
}

// List gives a page of instances, in the byte order of their keys. In a store its cost follows
// the size of the page, and not the number of instances.
func (in *Instances[T]) List(ctx context.Context, q InstanceQuery) (page []Instance[T], err error) {
	err = in.with(ctx, func(set instance.Set, name string) error {
		if err := cmp.Or(checkKey("prefix", q.Prefix), checkKey("key", q.After)); err != nil {
			return err
		}
		if q.Limit < 0 || q.Limit > maxPage {
			return fmt.Errorf("limit %d is outside 0-%d; ask for the next page with After", q.Limit, maxPage)
		}
		views, err := set.ListInstances(ctx, instance.Query{From: max(q.Prefix, instance.After(q.After)), Failed: q.Failed, Limit: cmp.Or(q.Limit, defaultPage)})
		for i := 0; i < len(views) && strings.HasPrefix(views[i].Key, q.Prefix); i++ {
			page = append(page, instanceOf[T](name, &views[i]))
		}
		return err
	})
	return page, err
}

// History gives an instance's latest ten records, oldest first. It goes when the instance does;
// the registrar has the history of the whole method.
func (in *Instances[T]) History(ctx context.Context, key string) (records []Record, err error) {
	err = in.withView(ctx, key, func(name string, v *instance.View) error {
		records = convert.Records(name, key, v.History, v.Plan.Zone)
		return nil
	})
	return records, err
}

func (in *Instances[T]) withView(ctx context.Context, key string, read func(name string, v *instance.View) error) error {
	return in.withKey(ctx, key, func(set instance.Set, name string) error {
		views, err := set.ListInstances(ctx, instance.Query{From: key, Limit: 1, Exact: true})
		if len(views) == 0 || views[0].Key != key {
			return cmp.Or(err, ErrNoInstance)
		}
		return read(name, &views[0])
	})
}

func instanceOf[T any](name string, v *instance.View) Instance[T] {
	s := convert.Status(&v.Plan, &v.Totals)
	s.Schedule, s.Declared, s.Overdue = v.Schedule, v.Schedule, v.Overdue
	if v.Ended {
		s.State = StateFailed
	}
	for _, r := range slices.Backward(v.History) {
		if r.Outcome != plan.Dropped {
			s.Last = convert.Record(name, v.Key, r, v.Plan.Zone)
			break
		}
	}
	one := Instance[T]{Key: v.Key, Status: s}
	one.Group = v.Group
	one.Err = errors.Join(v.Err, instance.Decode(v.Data, &one.Data))
	return one
}

// checkInstances is the part of check for a task that stands for a method of instances.
func (t *Task) checkInstances() error {
	switch method := t.Instances; {
	case method == nil:
	case t.Trigger != nil:
		return errors.New("it has both Instances and a trigger; give the triggers to Put")
	case method.Concurrency < 0:
		return fmt.Errorf("concurrency %d is negative; use 1 or more, or 0 for no bound", method.Concurrency)
	case t.AllowOverlap:
		return errors.New("overlap cannot be allowed, since two runs of one key never overlap; remove it, and use concurrency for different keys")
	}
	return nil
}
