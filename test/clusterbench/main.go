// Clusterbench measures the cluster scheduler on a throw-away PostgreSQL, and prints
// the tables of docs/performance.md.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/test/servers"
)

type bench struct {
	url    string
	rounds int
	span   time.Duration
	// tasks is the number that each replica has, and entries the size of the smaller history.
	tasks, entries int
	// largest is the most replicas to start.
	largest int
}

func main() {
	b := &bench{tasks: 10_000, entries: 100_000}
	flag.IntVar(&b.rounds, "rounds", 3, "interleaved rounds of each throughput, of which the median is shown")
	flag.DurationVar(&b.span, "span", 10*time.Second, "length of each measurement")
	flag.IntVar(&b.largest, "replicas", 50, "the largest fleet to measure")
	short := flag.Bool("short", false, "one round of three seconds, with a fifth of the tasks and of the history")
	only := flag.String("only", "", "a regular expression for the parts to run: throughput, fleet, deploy, lag, idle, history, pages, shards, instances, stored, soon")
	flag.Parse()
	if b.rounds = max(b.rounds, 1); *short {
		b.rounds, b.span, b.tasks, b.entries = 1, 3*time.Second, b.tasks/5, b.entries/5
	}
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	server, err := servers.Postgres()
	if err != nil {
		return err
	}
	defer server.Close()
	b.url = server.URL
	if err := b.exec(`ALTER SYSTEM SET max_connections = 200`); err != nil {
		return err
	}
	server.Stop()
	if err := server.Start(); err != nil {
		return err
	}
	for _, part := range []struct {
		name  string
		print func() error
	}{
		{"throughput", b.printThroughput}, {"fleet", b.printFleet}, {"deploy", b.printDeploy},
		{"lag", b.printLag}, {"idle", b.printIdle}, {"history", b.printHistory}, {"pages", b.printPages},
		{"shards", b.printShards},
		{"instances", b.printInstances}, {"stored", b.printStored}, {"soon", b.printInstanceLag},
	} {
		if !wanted.MatchString(part.name) {
			continue
		}
		if err := part.print(); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		fmt.Println()
	}
	return nil
}

// sizes leaves out the fleets that are too large.
func (b *bench) sizes(sizes ...int) []int {
	return slices.DeleteFunc(sizes, func(size int) bool { return size > max(b.largest, 3) })
}

func (b *bench) exec(statements string) error {
	db, err := sql.Open("pgx", b.url)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(context.Background(), statements)
	return err
}

// empty drops every table, so that no measurement pays for the one before.
func (b *bench) empty() error { return b.exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`) }

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func median(values []float64) float64 { return quantile(values, 0.5) }
