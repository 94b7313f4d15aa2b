package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// workers is the number that each replica has, and each River client.
	workers = 32
	// manyConnections is the number that each has where it is compared with River.
	manyConnections = 8
	// settling covers the heartbeat at which replicas notice each other.
	settling = 6 * time.Second
)

// errOnPurpose is the failure of a run that the scenario asks for.
var errOnPurpose = errors.New("a failure on purpose")

type replica struct {
	*registrar.ScheduledTaskRegistrar
	scheduler *cluster.Scheduler
	db        connection
}

// open gives a replica that has not been started.
func (m *measurement) open(db connection, tasks []registrar.Task, options ...cluster.Option) replica {
	options = append([]cluster.Option{cluster.WithPoolSize(workers)}, options...)
	r := replica{registrar.New(), must(cluster.NewScheduler(m.storeOn(db), options...)), db}
	check(r.SetScheduler(r.scheduler))
	check(r.SetErrorHandler(func(_ context.Context, run scheduling.Run, err error) {
		if !errors.Is(err, errOnPurpose) && !isOrphaned(err) {
			log.Printf("%s: %v", run.Name, err)
		}
	}))
	check(r.Add(tasks...))
	return r
}

// start returns when the store has the replica's tasks.
func (m *measurement) start(db connection, tasks []registrar.Task, options ...cluster.Option) replica {
	r := m.open(db, tasks, options...)
	check(r.Start(m.ctx))
	if last, ok := tasks[len(tasks)-1].(registrar.TriggerTask); ok {
		check(r.Resume(m.ctx, last.Name)) // It waits for the store.
	}
	return r
}

func (m *measurement) stop(r replica) {
	check(errors.Join(r.Destroy(m.ctx), r.scheduler.Shutdown(m.ctx), r.db.Close()))
}

// settle lets replicas learn of each other. Histories fill too, and rows reach their full size.
func (m *measurement) settle() { time.Sleep(max(settling, m.Span)) }

// tenants gives n tasks that differ in their names and schedules.
func tenants(prefix string, n int, schedule func(i int) trigger.Trigger, run func(context.Context) error) (tasks []registrar.Task) {
	for i := range n {
		tasks = append(tasks, registrar.TriggerTask{Name: fmt.Sprint(prefix, "-", i), Trigger: schedule(i), Run: run})
	}
	return tasks
}

// steady has n schedules take turns, so that a number of them are due each second.
func steady(n, perSecond int) func(int) trigger.Trigger {
	gap := time.Second / time.Duration(perSecond)
	return func(i int) trigger.Trigger {
		return must(trigger.FixedRate(time.Duration(n)*gap, trigger.StartAt(time.Unix(0, 0).Add(time.Duration(i)*gap))))
	}
}

// rarely gives a schedule that does not come due, and differs with the hour.
func rarely(hour int) func(int) trigger.Trigger {
	leapDay := must(trigger.Cron(fmt.Sprintf("0 0 %d 29 2 *", hour)))
	return func(int) trigger.Trigger { return leapDay }
}

func after(delay time.Duration) func(int) trigger.Trigger {
	return func(int) trigger.Trigger { return must(trigger.After(delay)) }
}

type order struct {
	ID int `json:"id"`
}

// method declares a method of instances, with a field of its own.
func method(name string, run func(context.Context) error) registrar.InstancesTask[order] {
	return registrar.InstancesTask[order]{
		Name: name, Instances: new(scheduling.Instances[order]),
		Run: func(ctx context.Context, _ order) error { return run(ctx) },
	}
}

func (m *measurement) put(orders *scheduling.Instances[order], id int, schedule trigger.Trigger) {
	check(orders.Put(m.ctx, orderKey(id), schedule, order{id}))
}

func orderKey(id int) string { return fmt.Sprint("order-", id) }

// startPutter starts a replica that puts instances of a method, and runs none.
func (m *measurement) startPutter(db connection, name string) (replica, *scheduling.Instances[order]) {
	declared := method(name, m.run)
	r := m.start(db, []registrar.Task{declared})
	check(r.Cancel(name))
	return r, declared.Instances
}

// fill stores n instances of a method, and leaves no replica behind.
func (m *measurement) fill(name string, n int, schedule func(i int) trigger.Trigger) {
	r, orders := m.startPutter(m.connectToFill(), name)
	var next atomic.Int64
	var callers sync.WaitGroup
	for range manyConnections {
		callers.Go(func() {
			for id := int(next.Add(1)); id <= n; id = int(next.Add(1)) {
				m.put(orders, id, schedule(id))
			}
		})
	}
	callers.Wait()
	m.stop(r)
}

// age does the server's work on new rows, which is no part of the cost of old ones. It checks by
// the server's estimate that some table has n rows.
func (m *measurement) age(n int) {
	m.exec(`VACUUM ANALYZE`)
	m.exec(`CHECKPOINT`)
	rows := m.number(`SELECT max(reltuples)::float8 FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'`)
	if rows < 0.95*float64(n) {
		log.Fatalf("%.0f rows are stored in place of %d", rows, n)
	}
}
