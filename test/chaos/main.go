// Command chaos runs an application in three processes on one of the shared schedulers.
// It kills and freezes them in the middle of runs, makes their store fail, and deploys
// a new version of the application and rolls it back:
//
//	go run ./chaos -engine postgres -seed 7
//
// Each run and each fault goes into a log of plain files, by the host's real time. The
// exit status is 0 only if that log breaks none of the rules in docs/contributing/chaos.md.
//
// The seed fixes the order of the faults, not the timing of the processes. No process
// outlives the command, and no file unless -keep asks for it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	engine string
	seed   uint64
	rounds int
	faults []kind
	broken bool
	// unguarded has the ledger do without Complete and Checkpoint.
	unguarded bool
	keep      string
}

func main() {
	runIfWorker()
	log.SetFlags(0)
	log.SetPrefix("chaos: ")
	o, err := parseFlags()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Printing comes after cleaning up, since a closed pipe ends the process.
	var summary strings.Builder
	err = o.try(ctx, &summary)
	stop()
	fmt.Print(summary.String())
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (o options, err error) {
	known := engines()
	names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	flag.StringVar(&o.engine, "engine", "sqlite", "one of "+names)
	flag.Uint64Var(&o.seed, "seed", 0, "fixes the order of the faults; 0 picks one")
	flag.IntVar(&o.rounds, "rounds", 3, "how often to go through the faults")
	only := flag.String("faults", "", "the `names` of the faults, with commas; the default is all that the engine has")
	without := flag.String("without", "", "the `names` of faults to leave out")
	flag.BoolVar(&o.broken, "break", false, "have the store undo each claim, to see the rules catch it")
	flag.BoolVar(&o.unguarded, "unguarded", false, "have the ledger do without Complete and Checkpoint, to see the rules catch it")
	flag.StringVar(&o.keep, "keep", "", "a new `folder` to keep the log and the workers' output in")
	flag.Parse()
	if o.engine = strings.ToLower(strings.TrimSpace(o.engine)); o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e6)
	}
	e, ok := known[o.engine]
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	case !ok:
		return o, fmt.Errorf("-engine %q is unknown; use one of %s", o.engine, names)
	case o.rounds < 0 || o.rounds > 100:
		return o, fmt.Errorf("-rounds %d is outside 0-100", o.rounds)
	case o.unguarded && (o.engine == "river" || o.engine == "redis"):
		return o, fmt.Errorf("-unguarded is about a ledger in a SQL store, and %s has none; use another engine", o.engine)
	case o.broken && o.engine == "river":
		return o, errors.New("-break wraps a cluster store, and river has none; use another engine")
	}
	o.faults, err = chooseFaults(e.faults, *only, *without)
	return o, err
}

// chooseFaults applies the flags -faults and -without to what an engine offers.
func chooseFaults(offered []kind, only, without string) ([]kind, error) {
	var unknown error
	parse := func(names string) (kinds []kind) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
			if i := slices.IndexFunc(offered, func(k kind) bool { return strings.EqualFold(string(k), name) }); i >= 0 {
				kinds = append(kinds, offered[i])
			} else {
				unknown = fmt.Errorf("this engine has no fault %q; use some of %v", name, offered)
			}
		}
		return kinds
	}
	wanted, unwanted := parse(only), parse(without)
	return slices.DeleteFunc(slices.Clone(offered), func(k kind) bool {
		return slices.Contains(unwanted, k) || len(wanted) > 0 && !slices.Contains(wanted, k)
	}), unknown
}
