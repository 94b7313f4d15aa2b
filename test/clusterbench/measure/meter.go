package main

import (
	"context"
	"log"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/springtime/springtime/scheduling"
)

// counts are what a whole fleet has done in some time.
type counts struct {
	// cpu is this process's, in seconds, and so leaves out the server's.
	seconds, cpu float64
	// rows are those that the queries gave or changed.
	queries, rows float64
	// lags has the milliseconds from due to begun of each run.
	lags []float64
}

// runs ends the process if there were none, since every figure for a run would be wrong.
func (c counts) runs() float64 {
	if len(c.lags) == 0 {
		log.Fatal("nothing ran")
	}
	return float64(len(c.lags))
}

// A meter counts runs, and as a tracer of pgx it counts queries.
type meter struct {
	mu        sync.Mutex
	counts    counts
	began     time.Time
	cpuBefore float64
}

// take gives the counts since it was last called.
func (m *meter) take() counts {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()

	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.counts
	taken.seconds, taken.cpu = time.Since(m.began).Seconds(), cpu-m.cpuBefore
	m.counts, m.began, m.cpuBefore = counts{}, time.Now(), cpu
	return taken
}

func (m *meter) over(span time.Duration) counts {
	m.take()
	time.Sleep(span)
	return m.take()
}

// run is the body of a task that does nothing.
func (m *meter) run(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	m.countRun(run.Scheduled)
	return nil
}

func (m *meter) countRun(due time.Time) {
	lag := millisecondsSince(due)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts.lags = append(m.counts.lags, lag)
}

func (m *meter) runsSoFar() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.counts.lags)
}

func (m *meter) countQuery(tag pgconn.CommandTag) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts.queries++
	m.counts.rows += float64(tag.RowsAffected())
}

func (m *meter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (m *meter) TraceQueryEnd(_ context.Context, _ *pgx.Conn, end pgx.TraceQueryEndData) {
	m.countQuery(end.CommandTag)
}

func (m *meter) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return ctx
}

func (m *meter) TraceBatchQuery(_ context.Context, _ *pgx.Conn, query pgx.TraceBatchQueryData) {
	m.countQuery(query.CommandTag)
}

func (m *meter) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}
