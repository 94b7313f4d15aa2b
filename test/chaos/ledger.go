package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file is the part of the application that works in the store's own database. Nothing in its
// tables keeps an effect from being made twice, so they show whether one was. See audit.go.

const (
	accounts = 100
	// Each of the walkers, which are the shards of one task, visits that many accounts in an occurrence.
	walkers, accountsEach = 4, 8
	// dawdle is how long a run waits before, within and after a transaction, so that faults meet all three.
	dawdle = 150 * time.Millisecond
)

// A ledger moves money in runs that Complete, and walks the accounts with checkpoints.
type ledger struct {
	self process
	db   *sql.DB
	// oneWriter is set for SQLite, where a transaction that dawdled would hold up everything.
	oneWriter bool
	// unguarded has it do without Complete and Checkpoint.
	unguarded bool
	transfers *scheduling.Instances[int64]
}

// openDatabase gives nil for an engine that has no SQL store.
func openDatabase(engine, url string) (*sql.DB, error) {
	switch engine {
	case "postgres":
		return sql.Open("pgx", url)
	case "mysql", "mariadb":
		return sql.Open("mysql", url)
	case "sqlite":
		return sql.Open("sqlite", url+"?_txlock=immediate&_pragma=busy_timeout(5000)")
	}
	return nil, nil
}

// ConfigureTasks adds the tasks, and begins to take orders.
func (l *ledger) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	now, nowErr := trigger.After(0)
	again, againErr := trigger.FixedDelay(dawdle)
	go func() {
		for n := int64(0); ; n++ {
			time.Sleep(2 * dawdle)
			_ = l.order(int64(l.self.Worker)*1e12+int64(l.self.Start)*1e6+n, now) // An order that is refused is not owed.
		}
	}()
	persistent := scheduling.Policy{Retries: 20, Backoff: 50 * time.Millisecond}
	sharded := persistent
	sharded.Shards = walkers
	return errors.Join(nowErr, againErr, r.Add(
		registrar.InstancesTask[int64]{Name: "transfers", Instances: l.transfers, Run: l.transfer, Policy: persistent},
		registrar.TriggerTask{Name: "walk", Trigger: again, Run: l.walk, Policy: sharded},
	))
}

func (l *ledger) order(id int64, when trigger.Trigger) error {
	ctx, cancel := context.WithTimeout(context.Background(), lease)
	defer cancel()
	return l.commit(ctx, func(tx scheduling.WriteOption) error { return l.transfers.Put(ctx, fmt.Sprint(id), when, id, tx) },
		fmt.Sprintf("INSERT INTO orders VALUES (%d, %d)", id, time.Now().UnixMicro()))
}

// transfer pays no heed to the end of its context, so a process that wakes from a freeze goes on with it.
func (l *ledger) transfer(ctx context.Context, order int64) error {
	ctx = context.WithoutCancel(ctx)
	from := order % (accounts - 1)
	time.Sleep(dawdle)
	defer time.Sleep(dawdle)
	return l.commit(ctx, l.guard(func(tx scheduling.WriteOption) error { return scheduling.Complete(ctx, tx) }),
		fmt.Sprintf("UPDATE accounts SET balance = balance - 1 WHERE id = %d", from),
		fmt.Sprintf("UPDATE accounts SET balance = balance + 1, received = received + 1 WHERE id = %d", from+1),
		fmt.Sprintf("INSERT INTO movements VALUES (%d)", order))
}

// walk visits its shard's accounts in order, one in each transaction. It hands over at a shutdown.
func (l *ledger) walk(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	ctx = context.WithoutCancel(ctx)
	done, _, err := scheduling.LastCheckpoint[int](ctx)
	for err == nil && done < accountsEach {
		done++
		err = l.commit(ctx, l.guard(func(tx scheduling.WriteOption) error { return scheduling.Checkpoint(ctx, done, tx) }),
			fmt.Sprintf("INSERT INTO visits SELECT %d, %d, id FROM accounts WHERE id = %d", run.Scheduled.UnixMicro(), run.Shard, accounts+run.Shard*accountsEach+done-1))
		select {
		case <-time.After(dawdle):
		case <-scheduling.Stopping(ctx):
			return scheduling.Snooze(0)
		}
	}
	return err
}

// guard leaves the call out if the ledger is unguarded, and dawdles with the transaction open.
func (l *ledger) guard(call func(scheduling.WriteOption) error) func(scheduling.WriteOption) error {
	return func(tx scheduling.WriteOption) error {
		if !l.oneWriter {
			defer time.Sleep(dawdle)
		}
		if l.unguarded {
			return nil
		}
		return call(tx)
	}
}

// commit makes the statements, and then the call, in one transaction.
func (l *ledger) commit(ctx context.Context, call func(scheduling.WriteOption) error, statements ...string) error {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if err := call(sqlstore.InTx(tx)); err != nil {
		return err
	}
	return tx.Commit()
}
