package cluster_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	second = time.Second
	day    = 86_400 // seconds
)

var errCut = errors.New("the wire is cut")

// A fleet is replicas on one SQLite file, whose clock is then the bubble's.
type fleet struct {
	*testing.T
	db    *sql.DB
	store cluster.Store
	began time.Time

	mu     sync.Mutex
	runs   []run
	errors []string
}

type run struct {
	scheduling.Run
	replica string
	start   float64 // seconds since began
	token   int64
}

func inBubble(t *testing.T, test func(*fleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{T: t, began: time.Now()}
		f.db = must(sql.Open("sqlite", "file:"+filepath.Join(t.TempDir(), "tasks.db")+"?_pragma=synchronous(off)&_pragma=journal_mode(wal)"))
		t.Cleanup(func() {
			time.Sleep(time.Minute) // goodbyes
			f.db.Close()
		})
		f.store = must(sqlstore.SQLite(t.Context(), f.db))
		test(f)
	})
}

// A replica reaches the store over a wire that the test can cut.
type replica struct {
	*cluster.Scheduler
	cluster.Store
	fleet *fleet
	name  string

	cut, loseAnswers atomic.Bool
	calls            atomic.Int64
}

func (f *fleet) start(name string, opts ...cluster.Option) *replica {
	r := &replica{Store: f.store, fleet: f, name: name}
	return r.startOn(r, opts...)
}

// startDirect starts a replica with no wire, since the wire hides the store's optional interfaces.
func (f *fleet) startDirect(name string) *replica {
	return (&replica{fleet: f, name: name}).startOn(f.store)
}

func (r *replica) startOn(store cluster.Store, opts ...cluster.Option) *replica {
	r.Scheduler = must(cluster.NewScheduler(store, append(opts, cluster.WithReplica(r.name))...))
	r.fleet.Cleanup(func() { _ = r.Shutdown(context.Background()) })
	return r
}

func over[T any](r *replica, call func() (T, error)) (none T, _ error) {
	if r.calls.Add(1); r.cut.Load() {
		return none, errCut
	}
	return call()
}

func (r *replica) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	return over(r, func() (cluster.Poll, error) { return r.Store.Poll(ctx, namespace, limit, skip) })
}

func (r *replica) Load(ctx context.Context, namespace string, names []string) ([]cluster.Row, error) {
	return over(r, func() ([]cluster.Row, error) { return r.Store.Load(ctx, namespace, names) })
}

func (r *replica) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	written, err := over(r, func() ([]bool, error) { return r.Store.Swap(ctx, namespace, swaps) })
	if r.loseAnswers.Load() {
		return nil, errCut
	}
	return written, err
}

func (r *replica) stop() { require.NoError(r.fleet, r.Shutdown(context.Background())) }

type body func(context.Context) error

func nothing(context.Context) error { return nil }

func takes(d time.Duration) body {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *replica) task(name string, t trigger.Trigger, b body) scheduling.Task {
	f := r.fleet
	return scheduling.Task{
		Name: name, Trigger: t,
		Run: func(ctx context.Context) error {
			seen := run{replica: r.name, start: time.Since(f.began).Seconds()}
			seen.Run, _ = scheduling.RunFrom(ctx)
			seen.token, _ = cluster.TokenFrom(ctx)
			f.locked(func() { f.runs = append(f.runs, seen) })
			return b(ctx)
		},
		Hooks: &scheduling.Hooks{ErrorHandler: func(_ context.Context, _ scheduling.Run, err error) {
			f.locked(func() { f.errors = append(f.errors, r.name+": "+err.Error()) })
		}},
	}
}

func (r *replica) add(t trigger.Trigger, b body) scheduling.Controller {
	return r.addWith(scheduling.Policy{}, t, b)
}

// addWith schedules the task "job", and lets the replica settle.
func (r *replica) addWith(policy scheduling.Policy, t trigger.Trigger, b body) scheduling.Controller {
	task := r.task("job", t, b)
	task.Policy = policy
	future := must(r.Schedule(task))
	synctest.Wait()
	return future.(scheduling.Controller)
}

func (f *fleet) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fleet) until(seconds float64) {
	time.Sleep(time.Until(f.began.Add(time.Duration(seconds * float64(second)))))
	synctest.Wait()
}

func (f *fleet) seen() (runs []run) {
	f.locked(func() { runs = slices.Clone(f.runs) })
	return runs
}

func (f *fleet) starts() (starts []float64) {
	for _, r := range f.seen() {
		starts = append(starts, r.start)
	}
	return starts
}

// logical gives the second for which each run was scheduled.
func (f *fleet) logical() (times []float64) {
	for _, r := range f.seen() {
		times = append(times, r.Scheduled.Sub(f.began).Seconds())
	}
	return times
}

func (f *fleet) reported() (text string) {
	f.locked(func() { text = fmt.Sprintf("%q", f.errors) })
	return text
}

func (f *fleet) history(c scheduling.Controller) (lines []string) {
	for _, r := range must(c.History(f.Context())) {
		lines = append(lines, fmt.Sprint(r.Scheduled.Sub(f.began).Seconds(), " ", r.Outcome, " ", r.Replica, r.Reason))
	}
	return lines
}

func (f *fleet) ok(err error) {
	f.Helper()
	require.NoError(f, err)
	synctest.Wait()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rate(seconds time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedRate(seconds*second, opts...))
}

func cron(expr string, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.Cron(expr, append(opts, trigger.In(time.UTC))...))
}

func after(seconds time.Duration) trigger.Trigger { return must(trigger.After(seconds * second)) }

// every is a custom trigger.
type every time.Duration

func (e every) Next(c trigger.Context) (time.Time, bool) {
	return c.Now.Truncate(time.Duration(e)).Add(time.Duration(e)), true
}

func (e every) String() string { return "each whole " + time.Duration(e).String() }
