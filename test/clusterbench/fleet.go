package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// connections is the number that each replica has.
	connections = 2
	// settling covers the heartbeat at which replicas notice each other.
	settling = 6 * time.Second
)

// A fleet is replicas that all have the same tasks, which do nothing.
type fleet struct {
	size, tasks int
	trigger     func(task int) (trigger.Trigger, error)
	options     []cluster.Option
	// saturated holds the runs back until all have started. The replicas share this machine, so the
	// nth would otherwise have an nth of it in which to declare its tasks.
	saturated bool
	held      atomic.Bool

	meter
	url      string
	replicas []replica
}

type replica struct {
	*cluster.Scheduler
	db *sql.DB
}

func alwaysDue(int) (trigger.Trigger, error) { return trigger.FixedDelay(time.Millisecond) }

// steady has the tasks take turns, so that a number of them start each second.
func steady(tasks, perSecond int) func(int) (trigger.Trigger, error) {
	gap := time.Second / time.Duration(perSecond)
	return func(i int) (trigger.Trigger, error) {
		return trigger.FixedRate(time.Duration(tasks)*gap, trigger.StartAt(time.Unix(0, 0).Add(time.Duration(i)*gap)))
	}
}

// rarely gives a schedule that does not come due, and differs with the hour.
func rarely(hour int) func(int) (trigger.Trigger, error) {
	return func(int) (trigger.Trigger, error) { return trigger.Cron(fmt.Sprintf("0 0 %d 29 2 *", hour)) }
}

// during calls measure once the replicas have their tasks and know of each other.
func (b *bench) during(f *fleet, measure func() error) (err error) {
	if err := b.empty(); err != nil {
		return err
	}
	f.url = b.url
	defer func() {
		for len(f.replicas) > 0 {
			err = errors.Join(err, f.stopOldest())
		}
	}()
	f.held.Store(f.saturated)
	for range f.size {
		if err := f.startOne(); err != nil {
			return err
		}
	}
	f.held.Store(false)
	time.Sleep(max(settling, b.span)) // Histories fill too, and rows reach their full size.
	return measure()
}

// watch gives what a fleet does in one span.
func (b *bench) watch(f *fleet) (seen counts, err error) {
	err = b.during(f, func() error {
		seen = f.over(b.span)
		return nil
	})
	return seen, err
}

func (f *fleet) startOne() error {
	ctx := context.Background()
	config, err := pgx.ParseConfig(f.url)
	if err != nil {
		return err
	}
	config.Tracer = &f.meter
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(connections)
	store, err := sqlstore.Postgres(ctx, db)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s, err := cluster.NewScheduler(meteredStore{store.(fullStore), &f.meter, &f.held}, f.options...)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	f.replicas = append(f.replicas, replica{s, db})
	var last scheduling.Future
	for i := range f.tasks {
		task := scheduling.Task{Name: fmt.Sprint("tenant-", i), Run: f.run}
		if task.Trigger, err = f.trigger(i); err != nil {
			return err
		}
		if last, err = s.Schedule(task); err != nil {
			return err
		}
	}
	return last.(scheduling.Controller).Resume(ctx) // It waits for the store.
}

func (f *fleet) stopOldest() error {
	oldest := f.replicas[0]
	f.replicas = f.replicas[1:]
	return errors.Join(oldest.Shutdown(context.Background()), oldest.db.Close())
}
