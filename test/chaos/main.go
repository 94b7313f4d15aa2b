// Command chaos runs a tagged application in three processes on one of the shared
// schedulers, while it terminates, kills and freezes them in the middle of runs, cuts
// their connections, crashes the store and skews their clocks:
//
//	go run ./chaos -engine postgres -seed 7
//
// Each run and each fault goes into a ledger of plain files, by the host's real time.
// The exit status is 0 only if that shows that
//
//   - every occurrence ran to its end, in order and not early;
//   - no task had two live holders, a holder being live until it ends, or is
//     cancelled, killed or frozen;
//   - a run was repeated only if its own process was killed, frozen or without the
//     store for over half a lease, during the run or within a quarter lease of its end;
//   - onCrash skip repeated nothing, and lost only what such a crash explains;
//   - fixed delays held, and fencing tokens rose;
//   - every worker had a share of the runs, and every kind of fault took effect.
//
// The seed fixes the order of the faults, not the timing of the processes. No process
// outlives the command, and no file unless -keep asks for it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

var engines = []string{"postgres", "redis", "sqlite", "river"}

type options struct {
	engine string
	seed   uint64
	rounds int
	broken bool
	keep   string
}

func main() {
	workIfOrdered()
	log.SetFlags(0)
	log.SetPrefix("chaos: ")
	var o options
	flag.StringVar(&o.engine, "engine", "sqlite", "one of "+strings.Join(engines, ", "))
	flag.Uint64Var(&o.seed, "seed", 0, "fixes the order of the faults; 0 picks one")
	flag.IntVar(&o.rounds, "rounds", 3, "how often to go through the faults, at about 20 s each")
	flag.BoolVar(&o.broken, "break", false, "have the store ignore versions, to see the ledger catch it")
	flag.StringVar(&o.keep, "keep", "", "a new `folder` to keep the ledger and the workers' logs in")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}
	if o.engine = strings.ToLower(strings.TrimSpace(o.engine)); o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e6)
	}
	if err := o.validate(); err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Printing comes after cleaning up, since a closed pipe ends the process.
	var summary strings.Builder
	err := o.try(ctx, &summary)
	stop()
	fmt.Print(summary.String())
	if err != nil {
		log.Fatal(err)
	}
}

func (o options) validate() error {
	switch {
	case !slices.Contains(engines, o.engine):
		return fmt.Errorf("-engine %q is unknown; use one of %s", o.engine, strings.Join(engines, ", "))
	case o.rounds < 0 || o.rounds > 100:
		return fmt.Errorf("-rounds %d is outside 0-100", o.rounds)
	case o.broken && o.engine == "river":
		return errors.New("-break wraps a cluster store, and river has none; use another engine")
	}
	return nil
}

// folder makes the place for a trial's files.
func (o options) folder() (dir string, remove func(), err error) {
	if o.keep != "" {
		// An old ledger would be read as part of this one.
		if err := os.Mkdir(o.keep, 0o755); err != nil {
			return "", nil, fmt.Errorf("-keep needs a folder that it can create: %w", err)
		}
		return o.keep, func() {}, nil
	}
	dir, err = os.MkdirTemp("", "springtime-chaos-")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// try makes one trial and writes its summary. Violations are an error too.
func (o options) try(outer context.Context, out io.Writer) error {
	start := time.Now()
	dir, remove, err := o.folder()
	if err != nil {
		return err
	}
	defer remove()
	ctx, abort := context.WithCancelCause(outer)
	defer abort(nil)
	f := &fleet{options: o, dir: dir, ledger: reader{dir: dir, offsets: map[string]int{}}, abort: abort}
	if f.journal, err = openJournal(dir, "parent"); err != nil {
		return err
	}
	defer f.journal.file.Close()
	if f.store, err = startStore(ctx, o.engine, dir); err != nil {
		return err
	}
	failure := func() error {
		defer f.store.close()
		defer f.kill()
		return f.endure(ctx)
	}()
	if outer.Err() != nil {
		return context.Cause(outer)
	}

	a := audit{specs: specs, fenced: o.engine != "river"}
	if a.history, err = f.history(); err != nil {
		return err
	}
	for _, b := range o.plan() {
		a.wanted = append(a.wanted, b.kind)
	}
	if a.fenced {
		a.wanted = append(a.wanted, skewed)
	}
	slices.Sort(a.wanted)
	a.wanted = slices.Compact(a.wanted)
	found := a.violations()
	fmt.Fprintf(out, "%s, seed %d, %v lease, %v\n", o.engine, o.seed, lease, time.Since(start).Round(time.Second))
	a.summarise(out, found)
	if len(found) > 0 {
		a.listFaults(out)
		failure = errors.Join(failure, fmt.Errorf("the ledger shows %d violations", len(found)))
	}
	return failure
}

// endure starts the workers, deals the blows, lets the tasks catch up and shuts down.
func (f *fleet) endure(ctx context.Context) error {
	for worker := range workers {
		if err := f.start(worker); err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(f.seed, 1))
	for _, b := range f.plan() {
		if err := f.deal(ctx, b, random); err != nil {
			return err
		}
	}
	f.journal.note(entry{Kind: calm})
	if err := f.await(ctx, "the tasks to catch up", func(h *history) bool {
		for task, spec := range specs {
			if !h.caughtUp(task, spec) {
				return false
			}
		}
		return f.allReady(h)
	}); err != nil {
		return err
	}
	return f.terminate(ctx)
}
