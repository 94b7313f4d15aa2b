package conformance

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
)

var (
	onSQL = only("sqlite", "postgres", "mariadb")
	// SQLite has one writer at a time, so there an open transaction holds up everything.
	onSQLServer = only("postgres", "mariadb")
)

// openScratchDB gives a database that is no scheduler's.
func openScratchDB(f *fleet) *sql.DB {
	db := must(sql.Open("sqlite", ":memory:"))
	f.Cleanup(func() { db.Close() })
	return db
}

// A journal is a table of the case's own, with a row for each effect.
type journal string

func (r *replica) newJournal() journal {
	name := "journal_" + strings.ToLower(rand.Text())
	must(r.db.Exec("CREATE TABLE " + name + " (entry integer)"))
	return journal(name)
}

func (l journal) entries(r *replica) (entries []int) {
	rows := must(r.db.Query("SELECT entry FROM " + string(l) + " ORDER BY entry"))
	defer rows.Close()
	for rows.Next() {
		entries = append(entries, 0)
		r.fleet.ok(rows.Scan(&entries[len(entries)-1]))
	}
	r.fleet.ok(rows.Err())
	return entries
}

// book writes an entry in a transaction that also makes the call, and leaves it to end to commit that.
// Like a frozen process, it pays no heed to the end of the run's context.
func (l journal) book(ctx context.Context, r *replica, entry int, call func(context.Context, ...scheduling.WriteOption) error, end func(*sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d)", l, entry)); err != nil {
		return err
	}
	if err := call(ctx, sqlstore.InTx(tx)); err != nil {
		return err
	}
	return end(tx)
}

func (l journal) completes(r *replica, entry int) body {
	return func(ctx context.Context) error { return l.book(ctx, r, entry, scheduling.Complete, (*sql.Tx).Commit) }
}

func TestACompletedRunHasSucceededWhateverItReturns(t *testing.T) {
	conformEach(t, map[string]body{
		"an error": fail, "a snooze": snoozes(1, 0, succeed), "a panic": func(context.Context) error { panic("late") },
		"a second completion": func(ctx context.Context) error {
			if err := scheduling.Complete(ctx); !errors.Is(err, scheduling.ErrCompleted) {
				return fmt.Errorf("unexpected: %w", err)
			}
			return nil
		},
	}, func(f *fleet, afterwards body) {
		j := f.start().schedule(task{Trigger: after(0), Policy: policy{Retries: 1}, Run: func(ctx context.Context) error {
			assert.NoError(f, scheduling.Complete(ctx))
			return afterwards(ctx)
		}})
		j.awaitFinished()
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeSucceeded}, j.outcomes())
		assert.NotContains(f, f.reported(), "unexpected")
	}, keepsCheckpoints)
}

func TestOnlyACommittedTransactionCounts(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withBriefLease)
		l := a.newJournal()
		j := a.schedule(task{Trigger: f.hourlyFrom(0), Policy: policy{Retries: 5, Backoff: tick}, Run: func(ctx context.Context) error {
			chunk := func(n int, end func(*sql.Tx) error) {
				assert.NoError(f, l.book(ctx, a, n, func(ctx context.Context, opts ...scheduling.WriteOption) error {
					return scheduling.Checkpoint(ctx, n, opts...)
				}, end))
			}
			last := func() int { n, _, _ := scheduling.LastCheckpoint[int](ctx); return n }
			switch runOf(ctx).Attempt {
			case 1:
				chunk(9, (*sql.Tx).Rollback)
				chunk(1, (*sql.Tx).Commit)
				chunk(2, (*sql.Tx).Commit)
				chunk(9, (*sql.Tx).Rollback)
				assert.Equal(f, 2, last())
			case 2:
				assert.Equal(f, 2, last())
				assert.NoError(f, l.book(ctx, a, 9, scheduling.Complete, (*sql.Tx).Rollback))
			default:
				assert.Equal(f, 2, last())
				assert.NoError(f, l.completes(a, 3)(ctx))
				assert.ErrorIs(f, l.completes(a, 9)(ctx), scheduling.ErrCompleted)
			}
			return errBroken // As if the answer to the commit was lost.
		}})
		j.awaitNext(f.at(hour))
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeFailed, scheduling.OutcomeFailed, scheduling.OutcomeSucceeded}, j.outcomes())
		assert.Equal(f, []int{1, 2, 3}, l.entries(a))
		a.awaitNothingSaved()
	}, onSQL)
}

func TestAProcessThatDiesAfterItsCommitHasSucceeded(t *testing.T) {
	conformEach(t, map[string]scheduling.CrashPolicy{"rerun": scheduling.CrashRerun, "skip": scheduling.CrashSkip}, func(f *fleet, onCrash scheduling.CrashPolicy) {
		a := f.start(withBriefLease)
		l := a.newJournal()
		hourly := task{Trigger: f.hourlyFrom(0), Policy: policy{OnCrash: onCrash}, Run: func(ctx context.Context) error {
			defer a.Cut()
			return l.completes(a, 1)(ctx)
		}}
		a.declare(hourly)
		f.eventually(func(as *assert.Assertions) { as.True(a.IsCut()) })
		if f.Virtual {
			f.sleep(10 * briefLease) // The completion is long due for removal.
		}
		b := f.start()
		hourly.Run = l.completes(b, 2)
		j := b.schedule(hourly)
		assert.Zero(f, j.awaitNext(f.at(hour)).Failures)
		assert.Equal(f, []string{"0 succeeded A"}, j.lines())
		assert.Equal(f, []int{1}, l.entries(b))
		assert.Len(f, f.runs(), 1)
	}, onSQL)
}

func TestAnAttemptThatWakesAfterItsRerunCannotComplete(t *testing.T) {
	conformEach(t, map[string]bool{"at once": false, "when all is tidied away": true}, func(f *fleet, tidied bool) {
		a := f.start(withBriefLease)
		l, wake, refused := a.newJournal(), f.gate(), make(chan error, 1)
		a.declare(task{Trigger: f.hourlyFrom(0), Run: func(ctx context.Context) error {
			a.Cut()
			refused <- wake.then(l.completes(a, 1))(ctx)
			return nil
		}})
		f.awaitRuns(1)
		b := f.start(withBriefLease)
		b.schedule(task{Trigger: f.hourlyFrom(0), Run: l.completes(b, 2)}).awaitNext(f.at(hour))
		if tidied {
			b.awaitNothingSaved()
		}
		a.Mend()
		wake.open()
		require.Error(f, <-refused)
		assert.Equal(f, []int{2}, l.entries(b))
	}, onSQL)
}

// A virtual machine that was paused wakes with its clocks where they were. To the store, time has jumped.
func TestAnAttemptWhoseClocksStoodStillCannotComplete(t *testing.T) {
	conform(t, func(f *fleet) {
		refused := make(chan error, 1)
		f.start().schedule(task{Trigger: after(0), Run: onlyFirst(func(ctx context.Context) error {
			f.memory.StepClock(3 * day)
			refused <- scheduling.Complete(ctx)
			return nil
		})})
		assert.ErrorIs(f, <-refused, cluster.ErrLeaseLost)
	}, only("memory"))
}

func TestAnOpenCompletionHoldsUpOnlyItsOwnShard(t *testing.T) {
	conformEach(t, map[string]bool{"commits": true, "rolls back": false}, func(f *fleet, commits bool) {
		a := f.start(withBriefLease)
		l, wake := a.newJournal(), f.gate()
		sharded := task{Trigger: f.hourlyFrom(0), Policy: policy{Shards: 2}, Run: func(ctx context.Context) error {
			if runOf(ctx).Shard == 1 {
				return wake.then(fail)(ctx)
			}
			return l.book(ctx, a, 0, scheduling.Complete, func(tx *sql.Tx) error {
				for len(f.runs()) < 2 && f.Context().Err() == nil {
					f.sleep(tick)
				}
				a.Kill() // Its connections stay, as those of a frozen process do.
				_ = wake.ignoringContext(ctx)
				if commits {
					return tx.Commit()
				}
				return errBroken
			})
		}}
		a.declare(sharded)
		f.eventually(func(as *assert.Assertions) { as.True(a.IsDead()) })
		b := f.start(withBriefLease)
		sharded.Run = func(ctx context.Context) error { return l.completes(b, runOf(ctx).Shard)(ctx) }
		j := b.schedule(sharded)
		f.eventually(func(as *assert.Assertions) {
			as.Equal([]int{1}, l.entries(b))
			as.Contains(f.reported(), "seems to have a transaction open")
		})
		j.pause()
		j.resume()
		wake.open()
		assert.Zero(f, j.awaitNext(f.at(hour)).Failed)
		assert.Equal(f, []int{0, 1}, l.entries(b))
		assert.Len(f, f.runsWhere(on(b)), map[bool]int{true: 1, false: 2}[commits])
	}, onSQLServer)
}

// A stalledPuts leaves each write that may wait for a lock unanswered until then.
type stalledPuts struct {
	cluster.Store
	until time.Time
}

func (s stalledPuts) Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error) {
	if !harness.Sleep(time.Until(s.until), ctx.Done()) {
		return nil, ctx.Err()
	}
	return s.Store.Put(ctx, namespace, tx, swaps)
}

func TestAStallIsNotTakenForAnOpenTransaction(t *testing.T) {
	conformEach(t, map[string]bool{"after a crash": true, "after a failure": false}, func(f *fleet, crashes bool) {
		stalls := over(func(s cluster.Store) cluster.Store { return stalledPuts{s, f.at(minute)} })
		a := f.start(stalls)
		hourly := task{Trigger: f.hourlyFrom(0), Run: onlyFirst(func(ctx context.Context) error {
			if crashes {
				a.Kill()
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, second)
			defer cancel()
			return scheduling.Checkpoint(ctx, 1)
		})}
		a.declare(hourly)
		f.awaitRuns(1)
		j := f.start(stalls).schedule(hourly)
		f.sleep(minute)
		j.awaitNext(f.at(hour))
		assert.NotContains(f, f.reported(), "transaction")
	}, only("memory"))
}

func TestARunThatLeavesItsTransactionOpenIsToldSo(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withSteadyLease)
		tx := must(a.db.BeginTx(f.Context(), nil))
		j := a.schedule(task{Trigger: f.hourlyFrom(0), Run: func(ctx context.Context) error {
			return errors.Join(scheduling.Complete(ctx, sqlstore.InTx(tx)), errBroken)
		}})
		f.eventually(func(as *assert.Assertions) { as.Contains(f.reported(), "seems to be open still") })
		f.ok(tx.Commit())
		j.awaitNext(f.at(hour))
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeSucceeded}, j.outcomes())
	}, onSQLServer)
}

func TestACompletionMayStayOpenForLongerThanALease(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withSteadyLease)
		l, commit := a.newJournal(), f.gate()
		o := a.orders(ordersTask{Run: doing(func(ctx context.Context) error {
			if runOf(ctx).Key != "slow" {
				return l.completes(a, 2)(ctx)
			}
			return l.book(ctx, a, 1, scheduling.Complete, func(tx *sql.Tx) error { return errors.Join(commit.wait(ctx), tx.Commit()) })
		})})
		o.put("slow", after(0))
		f.awaitRuns(1)
		f.sleep(steadyLease + 2*second)
		o.put("quick", after(0))
		f.eventually(func(as *assert.Assertions) { as.Equal([]int{2}, l.entries(a)) })
		commit.open()
		o.awaitLeft()
		assert.Equal(f, []int{1, 2}, l.entries(a))
		assert.Empty(f, f.failures())
	}, onSQLServer)
}
