package main

import (
	"context"
	"fmt"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
)

// A recording brings a database into the states that a dump must hold. Its replicas are stuck
// in their runs when the dump is taken, so all else that is due waits. To whoever opens the
// dump, they have died.
type recording struct {
	database *compat.Database
	replicas []*replica
	// dumped is closed once the replicas may go on.
	dumped chan struct{}
}

func record(ctx context.Context, d *compat.Database) (string, compat.Reports) {
	r := &recording{database: d, dumped: make(chan struct{})}
	defer r.stop()
	r.recordTasks(ctx)
	if d.Engine != compat.River {
		r.recordBatches(ctx)
		r.recordInstances(ctx)
	}
	// The retries and the override fall due, every lease is renewed, and every status gets fresh.
	time.Sleep(11 * time.Second)

	reports := compat.Reports{Dumped: time.Now().UTC(), Tasks: r.report(ctx, compat.Default), Billing: r.report(ctx, compat.Billing)}
	return dump(ctx, d), reports
}

func (r *recording) report(ctx context.Context, namespace string) map[string]compat.Report {
	reports := map[string]compat.Report{}
	for _, replica := range r.replicas {
		if replica.namespace != namespace || replica.stopped {
			continue
		}
		for _, task := range replica.Tasks() {
			reports[task.Name] = replica.Report(ctx, task.Name)
		}
	}
	return reports
}

func (r *recording) stop() {
	close(r.dumped)
	for _, replica := range r.replicas {
		replica.stop()
	}
}

type replica struct {
	compat.Replica
	namespace string
	stopped   bool
}

// start gives a replica that has no tasks yet, and whose shutdown cancels its runs at once.
func (r *recording) start(ctx context.Context, namespace, name string, workers int, observers ...scheduling.Observer) *replica {
	config := compat.Config{Name: name, Namespace: namespace, Workers: workers}
	started := &replica{Replica: r.database.NewReplica(ctx, config), namespace: namespace}
	r.replicas = append(r.replicas, started)
	compat.Check(started.SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
	compat.Check(started.SetGracePeriod(time.Second))
	for _, observer := range observers {
		compat.Check(started.Observe(observer))
	}
	compat.Check(started.Start(ctx))
	started.Work()
	return started
}

func (r *replica) stop() {
	r.stopped = true
	r.Stop()
}

// add declares the named tasks together, all with the same function.
func (r *replica) add(work compat.Work, names ...string) {
	var tasks []registrar.Task
	for _, name := range names {
		tasks = append(tasks, compat.TaskNamed(name).With(work))
	}
	compat.Check(r.Add(tasks...))
}

func (r *replica) await(name string, reached func(scheduling.Status) bool) {
	deadline := time.Now().Add(time.Minute)
	for !reached(r.Status(name)) {
		if time.Now().After(deadline) {
			panic(fmt.Sprintf("%q did not reach its state: %+v", name, r.Status(name)))
		}
		time.Sleep(60 * time.Millisecond)
	}
}

func ran(times int64) func(scheduling.Status) bool {
	return func(s scheduling.Status) bool { return s.Runs >= times }
}

// stuckAfter reports a run in flight after that many have ended.
func stuckAfter(times int64) func(scheduling.Status) bool {
	return func(s scheduling.Status) bool { return s.Runs >= times && s.Active > 0 }
}

func succeed(context.Context, compat.Order) error { return nil }

func block(ctx context.Context, _ compat.Order) error {
	<-ctx.Done()
	return ctx.Err()
}
