package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// instanceWorkers and instanceConnections are what each replica has, and each River client.
	instanceWorkers     = 32
	instanceConnections = 8
)

type order struct {
	ID int `json:"id"`
}

// An orderService is a replica with methods of instances, which do nothing.
type orderService struct {
	orders    scheduling.Instances[order]
	tasks     *registrar.ScheduledTaskRegistrar
	scheduler *cluster.Scheduler
	db        *sql.DB
}

// openService readies a replica with that many methods, of which the first calls run.
func (b *bench) openService(m *meter, methods int, run func(context.Context) error) (s *orderService, err error) {
	config, err := pgx.ParseConfig(b.url)
	if err != nil {
		return nil, err
	}
	if m != nil {
		config.Tracer = m
	}
	s = &orderService{db: stdlib.OpenDB(*config), tasks: registrar.New()}
	s.db.SetMaxOpenConns(instanceConnections)
	s.db.SetMaxIdleConns(instanceConnections)
	store, err := sqlstore.Postgres(context.Background(), s.db)
	if err == nil {
		s.scheduler, err = cluster.NewScheduler(store, cluster.WithPoolSize(instanceWorkers))
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	err = s.tasks.SetScheduler(s.scheduler)
	for i, field := 0, &s.orders; i < methods; i, field = i+1, new(scheduling.Instances[order]) {
		err = errors.Join(err, s.tasks.Add(registrar.InstancesTask[order]{
			Name: fmt.Sprint("Orders.Expire", i), Instances: field, Run: func(ctx context.Context, _ order) error { return run(ctx) },
		}))
	}
	return s, err
}

func (s *orderService) start() error { return s.tasks.Start(context.Background()) }

func (s *orderService) stop() error {
	ctx := context.Background()
	return errors.Join(s.tasks.Destroy(ctx), s.scheduler.Shutdown(ctx), s.db.Close())
}

func (s *orderService) put(id int, delay time.Duration) error {
	once, err := trigger.After(delay)
	if err != nil {
		return err
	}
	return s.orders.Put(context.Background(), fmt.Sprint("order-", id), once, order{id})
}

// withPutter empties the database, and calls f with a replica that only puts.
func (b *bench) withPutter(f func(*orderService) error) error {
	if err := b.empty(); err != nil {
		return err
	}
	s, err := b.openService(nil, 1, func(context.Context) error { return nil })
	if err != nil {
		return err
	}
	if err = errors.Join(s.start(), s.tasks.Cancel("Orders.Expire0")); err == nil {
		err = f(s)
	}
	return errors.Join(err, s.stop())
}

// store leaves the database with n instances. It puts one and copies its row, to save time.
func (b *bench) store(n int, delay time.Duration) error {
	return b.withPutter(func(s *orderService) error {
		if err := s.put(0, delay); err != nil {
			return err
		}
		return b.exec(fmt.Sprintf(`INSERT INTO springtime_instances (namespace, method, name, version, generation, since, phase, due, schedule, data, state)
SELECT namespace, method, 'order-' || id, version, generation, since + id, phase, due + id, schedule, '{"id":' || id || '}', state
FROM springtime_instances, generate_series(1, %d) AS id; ANALYZE`, n-1))
	})
}
