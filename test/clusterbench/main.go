// Clusterbench measures the cluster scheduler on a throw-away server, beside the last release and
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

	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/test/compat/released"
)

type bench struct {
	rounds            int
	span, limit, hold time.Duration
	// largest is the most replicas to start, and divisor makes every size smaller.
	largest, divisor int

	store job.Store
	url   string
	// current and release are the measuring program, as built against each.
	current, release string
}

func main() {
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 3, "rounds of each throughput, of which the median is shown")
	flag.DurationVar(&b.span, "span", 10*time.Second, "how long each rate is measured")
	flag.DurationVar(&b.limit, "limit", 3*time.Minute, "how long a backlog, or the shards or followers, may take")
	flag.DurationVar(&b.hold, "hold", 5*time.Minute, "how long each scenario with a snapshot holds it")
	store := flag.String("store", string(job.Postgres), "the server: postgres, or for some scenarios mysql or redis")
	flag.IntVar(&b.largest, "replicas", 50, "the largest fleet to measure")
	flag.IntVar(&b.divisor, "divide", 1, "divide the number of tasks, instances, shards and records by this")
	short := flag.Bool("short", false, "the same as -rounds 1 -span 3s -hold 10s -divide 10 -replicas 10")
	only := flag.String("only", "", "the scenarios to run, with commas between: "+strings.Join(scenarioNames(), ", "))
	flag.Parse()
	if *short {
		b.rounds, b.span, b.hold, b.divisor, b.largest = 1, 3*time.Second, 10*time.Second, 10, 10
		flag.Parse() // Flags that were given count for more.
	}
	if b.rounds < 1 || b.divisor < 1 || b.largest < 3 || min(b.span, b.hold) < time.Second {
		log.Fatal("-rounds and -divide must be at least 1, -replicas at least 3, and -span and -hold at least 1s")
	}
	b.store = job.Store(strings.ToLower(*store))
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only string) error {
	chosen, err := choose(only, b.store)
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

	stopServer, err := b.startServer(ctx)
	if err != nil {
		return err
	}
	defer stopServer()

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
