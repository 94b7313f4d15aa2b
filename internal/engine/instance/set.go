package instance

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// ErrNotFound is the error for a key that no instance has.
var ErrNotFound = errors.New("no instance has that key")

// ErrNoSchedule is the error for rescheduling a whole method.
var ErrNoSchedule = fmt.Errorf("%w: each instance has its own schedule; put it with another trigger", errors.ErrUnsupported)

// ErrRunAll is the error for a manual run of a whole method.
var ErrRunAll = fmt.Errorf("%w: RunNow would run every one of its instances, due or not; "+
	"run one by its key, or retry those that have failed with RetryAll", errors.ErrUnsupported)

// ErrRetryAll is the error for a Retry of a whole method.
var ErrRetryAll = fmt.Errorf("%w: each instance fails by itself; retry one by its key, or all with RetryAll", errors.ErrUnsupported)

// ErrBackfillAll is the error for a backfill of a whole method.
var ErrBackfillAll = fmt.Errorf("%w: each instance has its own schedule; backfill it by its key, through its Instances", errors.ErrUnsupported)

// A Method stands in a task for the triggers of all its instances.
type Method struct {
	// Concurrency bounds its runs in this process, unless it is 0.
	Concurrency int
	// GroupBy, unless it is empty, names the field of the data by which its instances take turns.
	GroupBy string
	// Inert has a pool keep instances and run none, for the test kit.
	Inert bool
	// Field is the one that it was declared with, for the test kit to bind.
	Field Holder
	// Calendars, unless it is nil, gives a short text that changes when the days of any calendar do.
	Calendars func() string
	// TracePut, unless it is nil, names the span in which an instance is being put. The text is kept with
	// the instance, and its runs get it from [TraceFrom].
	TracePut func(context.Context) string
}

// CalendarDays is empty if there is no calendar.
func (m *Method) CalendarDays() string {
	if m.Calendars == nil {
		return ""
	}
	return m.Calendars()
}

// Decodes reports that this process can decode the data into the method's type, and keeps the value for the run.
// A panic is left for the run to meet.
func (m *Method) Decodes(data *Data) (ok bool) {
	if m.Field == nil {
		return true
	}
	defer func() { ok = recover() != nil || ok }()
	value := reflect.New(m.dataType())
	if Decode(data.Text, value.Interface()) != nil {
		return false
	}
	data.decoded.Store(&value)
	return true
}

// Schedule is what the status of a method gives as its schedule.
func Schedule() trigger.Description {
	return trigger.Description{Kind: trigger.KindCustom, Expression: "instances"}
}

// Room gives how many more runs the method may begin beside those that it has.
func (m Method) Room(running, free int) int {
	if m.Concurrency > 0 {
		return min(free, m.Concurrency-running)
	}
	return free
}

// Workers gives how many of a scheduler's workers all instances together may hold.
func Workers(size int) int { return max(size-1, 1) }

// A Set is one method's instances. Its arguments have been checked, and its errors name neither
// the method nor the key.
type Set interface {
	// PutInstance reports whether it wrote.
	PutInstance(ctx context.Context, p Put) (bool, error)
	// PutInstances is PutInstance for distinct keys with the same options. It stops at the first that fails,
	// and its error names that key if the failure was the key's own.
	PutInstances(ctx context.Context, puts []Put) error
	DeleteInstance(ctx context.Context, key string, o Options) (found bool, err error)
	// DeleteInstances deletes all that the selection has, and gives their number even with an error.
	DeleteInstances(ctx context.Context, which Selection) (int, error)
	// CountInstances may stop each count at [MaxCount].
	CountInstances(ctx context.Context) (Counts, error)
	// ListInstances gives them in the order of their keys.
	ListInstances(ctx context.Context, q Query) ([]View, error)
	// EachKey gives visit the keys of the selection, up to a thousand at a time and in any order, until it fails.
	EachKey(ctx context.Context, which Selection, visit func(keys []string) error) error
	// EditInstance makes a step, perhaps more than once before one is stored. If change fails, it has
	// changed nothing.
	EditInstance(ctx context.Context, key string, change func(*plan.Step) error) error
}

// A Put is a call of Put or PutIfAbsent.
type Put struct {
	Key, Data string
	Trigger   trigger.Trigger
	IfAbsent  bool
	Options
}

// Options are what a call's scheduling.WriteOptions have set.
type Options struct {
	// Tx is the caller's transaction, of a type that the store knows; nil for none.
	Tx interface{ IsTransaction() }
}

// A Query asks for the first instances whose keys are From or later.
type Query struct {
	From   string
	Failed bool
	Limit  int
	// Exact is set if only the instance with the key From is wanted. A set may ignore it.
	Exact bool
}

// A Selection is the instances that a bulk call is about.
type Selection struct {
	// Their keys begin with Prefix, and are From or later. From is never before Prefix.
	Prefix, From string
	Failed       bool
	// Forget has every record of those keys removed too, whether or not they still have an instance.
	Forget bool
}

// MaxCount bounds what it costs to count.
const MaxCount = 10_000

// Counts says how many of a method's instances are in each state.
type Counts struct{ Due, Running, Waiting, Failed int }

// A View is an instance at one moment.
type View struct {
	Key, Data, Group string
	Schedule         trigger.Description
	Plan             plan.State
	Totals           plan.Totals
	// History has its latest [KeptRecords], oldest first.
	History []plan.Record
	// Ended is set if its schedule has ended without a success.
	Ended   bool
	Overdue time.Duration
	// Err is why its schedule cannot be read.
	Err error
}

// ViewOf looks at an instance through a step on a copy of its state, which is not to be stored.
func ViewOf(s *plan.Step, key, data string, history []plan.Record) View {
	s.CatchUp()
	return View{
		Key: key, Data: data, Schedule: trigger.Describe(s.Trigger), Ended: s.Conclude().Ended, Overdue: s.Overdue(),
		Plan: *s.State, Totals: *s.Totals, History: Keep(slices.Clone(history), KeptRecords, s.Records...),
	}
}

// After gives the first possible key that is later than key. No key has a NUL.
func After(key string) string { return key + "\x01" }

// A Field is what a scheduling.Instances embeds. It has no exported method, which that would gain.
type Field struct {
	binding  atomic.Pointer[Binding]
	dataType atomic.Pointer[reflect.Type]
}

func (f *Field) field() *Field { return f }

// A Holder is a pointer to a scheduling.Instances.
type Holder interface{ field() *Field }

// A Binding leads from a field to its method's set.
type Binding struct {
	Name string
	// Set fails once the method is gone.
	Set func(context.Context) (Set, error)
}

// Bind gives a field its method.
func Bind(h Holder, b *Binding) { h.field().binding.Store(b) }

// SetType notes the type of a field's data, unless it has one.
func SetType(h Holder, t reflect.Type) { h.field().dataType.CompareAndSwap(nil, &t) }

// BindingOf gives nil for a field that has not been bound.
func BindingOf(h Holder) *Binding { return h.field().binding.Load() }
