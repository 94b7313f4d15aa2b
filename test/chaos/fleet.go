package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	lease   = 2 * time.Second
	workers = 3
	// pollInterval is how often a wait looks again.
	pollInterval = 50 * time.Millisecond
	// waitLimit bounds each wait.
	waitLimit = 45 * time.Second
)

// A fleet is the worker processes, their store and their log.
type fleet struct {
	options
	// dir has the log, and temp what -keep does not keep.
	dir, temp string
	// program is this one, which the workers run too.
	program   string
	workloads []workload
	store     store
	log       logFile
	reader    reader
	seen      *history
	random    *rand.Rand
	children  [workers]*child
	// audit is the ledger at the end, or nil.
	audit *audit
	// abort ends the trial, when a worker exits unasked.
	abort context.CancelCauseFunc
}

func (o options) newFleet(ctx context.Context, temp string, abort context.CancelCauseFunc) (_ *fleet, err error) {
	dir := cmp.Or(o.keep, temp)
	if o.keep != "" {
		// An old log would be read as part of this one.
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, fmt.Errorf("-keep needs a folder that it can create: %w", err)
		}
	}
	f := &fleet{
		options: o, dir: dir, temp: temp, workloads: workloads(o.engine), abort: abort, seen: newHistory(),
		reader: reader{dir: dir, offsets: map[string]int64{}}, random: rand.New(rand.NewPCG(o.seed, 1)),
	}
	if f.program, err = os.Executable(); err != nil {
		return nil, err
	}
	if f.log, err = openLogFile(dir, "parent"); err != nil {
		return nil, err
	}
	f.store, err = engines()[o.engine].start(ctx, f)
	return f, err
}

// close ends every process.
func (f *fleet) close() {
	for _, c := range f.children {
		if c != nil {
			c.kill()
		}
	}
	f.store.close()
	f.log.file.Close()
}

type child struct {
	process
	cmd      *exec.Cmd
	stopping atomic.Bool // the parent has told it to end
	poisoned atomic.Bool // a job has ended it
	gone     chan struct{}
	exitedBy error
}

// start begins a worker's next process.
func (f *fleet) start(worker int, old bool) error {
	c := &child{process: process{worker, 1, old}, gone: make(chan struct{})}
	if last := f.children[worker]; last != nil {
		c.Start = last.Start + 1
	}
	// The skews are far more than a lease, in both directions.
	skew := [workers]time.Duration{0, 90 * time.Minute, -7 * time.Second}[worker]
	text, err := json.Marshal(workerConfig{c.process, f.engine, f.store.source(worker), f.dir, skew, f.broken, f.unguarded})
	if err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(f.dir, c.String()+".log"))
	if err != nil {
		return err
	}
	defer output.Close()

	c.cmd = exec.Command(f.program)
	c.cmd.Env = append(os.Environ(), configVariable+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	c.cmd.Stdout, c.cmd.Stderr = output, output
	// Ctrl-C is for the parent alone. Should that die without cleaning up, a worker
	// sees its input end, and a frozen one is sent SIGHUP as an orphaned group.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := c.cmd.StdinPipe(); err != nil {
		return err
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	f.children[worker] = c
	go func() {
		defer close(c.gone)
		err := c.cmd.Wait()
		if c.cmd.ProcessState.ExitCode() == poisonStatus {
			c.poisoned.Store(true)
			return
		}
		if err != nil || !c.stopping.Load() {
			said, _ := os.ReadFile(output.Name())
			c.exitedBy = fmt.Errorf("%s ended with %s; its log ends:\n%s", c, c.cmd.ProcessState, said[max(0, len(said)-4000):])
		}
		if !c.stopping.Load() {
			f.abort(c.exitedBy)
		}
	}()
	return nil
}

func (c *child) kill() {
	c.stopping.Store(true)
	_ = c.cmd.Process.Kill() // it may be gone already
	<-c.gone
}

// terminate expects a clean exit.
func (c *child) terminate(ctx context.Context) error {
	c.stopping.Store(true)
	if err := c.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	select {
	case <-c.gone:
		return c.exitedBy
	case <-time.After(waitLimit):
		return fmt.Errorf("%s is still there %v after SIGTERM", c, waitLimit)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *fleet) terminate(ctx context.Context) (err error) {
	results := make(chan error)
	for _, c := range f.children {
		go func() { results <- c.terminate(ctx) }()
	}
	for range f.children {
		err = errors.Join(err, <-results)
	}
	return err
}

func (f *fleet) allReady(h *history) bool {
	return !slices.ContainsFunc(f.children[:], func(c *child) bool { return !h.ready[c.process] })
}

func (f *fleet) history() (*history, error) {
	entries, err := f.reader.read()
	f.seen.add(entries)
	return f.seen, err
}

// await watches the log until it shows something.
func (f *fleet) await(ctx context.Context, what string, shown func(*history) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, waitLimit, fmt.Errorf("waited %v for %s", waitLimit, what))
	defer cancel()
	for ; ctx.Err() == nil; pause(ctx, pollInterval) {
		if h, err := f.history(); err != nil || shown(h) {
			return err
		}
	}
	return context.Cause(ctx)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
