// Measure does one job of the cluster benchmark, from standard input to standard output.
//
// It is also built against the last release, so it may use only the documented API, except in files that the
// tag "released" leaves out, and knows nothing of the tables.
// It ends at the first error, and leaves its replicas to end with the process.
package main

import (
	"context"
	"encoding/json"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/test/clusterbench/job"
)

// A measurement is a job under way.
type measurement struct {
	job.Job
	meter
	ctx context.Context
	// server is a connection to PostgreSQL whose queries are not counted.
	server  *pgx.Conn
	figures []job.Figure
}

func main() {
	m := &measurement{ctx: context.Background()}
	check(json.NewDecoder(os.Stdin).Decode(&m.Job))
	jobs := map[string]func(){
		"tasks": m.tasks, "history": m.tasksWithHistory, "idle": m.idle, "deploy": m.deploy,
		"instances": m.instances, "puts": m.puts, "stored": m.stored, "soon": m.soon,
		"river-instances": m.riverJobs, "river-puts": m.riverInserts,
		"fleet-tasks": m.fleetOfTasks, "fleet-instances": m.fleetOfInstances,
		"foreign-tasks": m.foreignTasks, "foreign-instances": m.foreignInstances, "backlog": m.backlog,
		"shards": m.shards, "followers": m.followers, "spread": m.spread, "pages": m.pages,
	}
	maps.Copy(jobs, m.unreleasedJobs())
	measure, found := jobs[m.Name]
	if !found {
		log.Fatalf("there is no job %q", m.Name)
	}
	if m.Store == job.Postgres {
		m.server = must(pgx.Connect(m.ctx, m.URL))
	}
	measure()
	check(json.NewEncoder(os.Stdout).Encode(m.figures))
}

func (m *measurement) report(name string, value float64) {
	m.figures = append(m.figures, job.Figure{Name: name, Value: value})
}

// reportQueries is silent about the stores whose queries are not counted.
func (m *measurement) reportQueries(c counts) {
	if m.Store == job.Postgres {
		m.report("Queries a run", c.queries/c.runs())
	}
}

func (m *measurement) exec(statement string) { must(m.server.Exec(m.ctx, statement)) }

func (m *measurement) number(query string) (n float64) {
	check(m.server.QueryRow(m.ctx, query).Scan(&n))
	return n
}

// await tells whether done became true before the deadline.
func await(deadline time.Time, done func() bool) bool {
	for !done() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

// mustAwait waits for done within the job's limit.
func (m *measurement) mustAwait(what string, done func() bool) {
	if !await(time.Now().Add(m.Limit), done) {
		log.Fatalf("%s took more than %v; raise -limit", what, m.Limit)
	}
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func millisecondsSince(t time.Time) float64 { return time.Since(t).Seconds() * 1000 }

// medianTime gives the milliseconds that a call takes.
func medianTime(call func()) float64 {
	times := make([]float64, 51)
	for i := range times {
		began := time.Now()
		call()
		times[i] = millisecondsSince(began)
	}
	return quantile(times, 0.5)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
