// Clusterbench measures the cluster scheduler on a throw-away PostgreSQL, beside the last release and
// in turns with it, and prints the figures of docs/performance.md.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/test/compat/released"
	"github.com/springtime/springtime/test/servers"
)

type bench struct {
	rounds      int
	span, limit time.Duration
	// largest is the most replicas to start, and divisor makes every size smaller.
	largest, divisor int

	url string
	// current and release are the measuring program, as built against each.
	current, release string
}

func main() {
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 3, "rounds of each throughput, of which the median is shown")
	flag.DurationVar(&b.span, "span", 10*time.Second, "how long each rate is measured")
	flag.DurationVar(&b.limit, "limit", 3*time.Minute, "how long a backlog, or the shards or followers, may take")
	flag.IntVar(&b.largest, "replicas", 50, "the largest fleet to measure")
	flag.IntVar(&b.divisor, "divide", 1, "divide the number of tasks, instances, shards and records by this")
	short := flag.Bool("short", false, "the same as -rounds 1 -span 3s -divide 10 -replicas 10")
	only := flag.String("only", "", "the scenarios to run, with commas between: "+strings.Join(scenarioNames(), ", "))
	flag.Parse()
	if *short {
		b.rounds, b.span, b.divisor, b.largest = 1, 3*time.Second, 10, 10
		flag.Parse() // Flags that were given count for more.
	}
	if b.rounds < 1 || b.divisor < 1 || b.largest < 3 || b.span < time.Second {
		log.Fatal("-rounds and -divide must be at least 1, -replicas at least 3, and -span at least 1s")
	}
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "clusterbench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := b.build(ctx, dir); err != nil {
		return err
	}

	server, err := servers.Postgres()
	if err != nil {
		return err
	}
	defer server.Close()
	b.url = server.URL
	if err := b.exec(ctx, `ALTER SYSTEM SET max_connections = 200`); err != nil {
		return err
	}
	server.Stop()
	if err := server.Start(); err != nil {
		return err
	}

	for _, s := range chosen {
		if err := b.print(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b *bench) build(ctx context.Context, dir string) error {
	const command = "clusterbench/measure"
	b.current = filepath.Join(dir, "current")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.current, released.Module+"/test/"+command).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	tree, err := released.Extract(ctx, dir)
	if err != nil {
		return err
	}
	b.release, err = tree.Build(ctx, command)
	return err
}

func (b *bench) exec(ctx context.Context, statements string) error {
	conn, err := pgx.Connect(ctx, b.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

// empty drops every table, so that no measurement pays for the one before.
func (b *bench) empty(ctx context.Context) error {
	if err := b.exec(ctx, `DROP SCHEMA public CASCADE; CREATE SCHEMA public`); err != nil {
		return err
	}
	return b.exec(ctx, `CHECKPOINT`)
}

// measure has a program do the job, in a process of its own.
func measure(ctx context.Context, program string, j job.Job) (figures []job.Figure, err error) {
	input, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(output, &figures)
	return figures, err
}
