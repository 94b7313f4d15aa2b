package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// glance is how often a wait looks again.
	glance = 25 * time.Millisecond
	// patience bounds each wait.
	patience = 30 * time.Second
)

// skews are far more than a lease, in both directions.
var skews = [workers]time.Duration{0, 90 * time.Minute, -7 * time.Second}

// A fleet is the worker processes, their store and their ledger.
type fleet struct {
	options
	dir      string
	store    store
	journal  journal
	ledger   reader
	children [workers]*child
	// abort ends the trial, when a worker exits unasked.
	abort context.CancelCauseFunc
}

type child struct {
	process
	cmd      *exec.Cmd
	doomed   atomic.Bool // the parent has told it to end
	gone     chan struct{}
	exitedBy error
}

// start begins a worker's next life.
func (f *fleet) start(worker int) error {
	c := &child{process: process{worker, 1}, gone: make(chan struct{})}
	if old := f.children[worker]; old != nil {
		c.Life = old.Life + 1
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	text, err := json.Marshal(orders{c.process, f.engine, f.store.source(worker), f.dir, skews[worker], f.broken})
	if err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(f.dir, c.String()+".log"))
	if err != nil {
		return err
	}
	defer output.Close()

	c.cmd = exec.Command(self)
	c.cmd.Env = append(os.Environ(), ordersVariable+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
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
		if err := c.cmd.Wait(); err != nil || !c.doomed.Load() {
			said, _ := os.ReadFile(output.Name())
			c.exitedBy = fmt.Errorf("%s ended with %s; its log ends:\n%s", c, c.cmd.ProcessState, said[max(0, len(said)-4000):])
		}
		if !c.doomed.Load() {
			f.abort(c.exitedBy)
		}
	}()
	return nil
}

func (c *child) kill() {
	c.doomed.Store(true)
	_ = c.cmd.Process.Kill() // it may be gone already
	<-c.gone
}

// terminate expects a clean exit.
func (c *child) terminate(ctx context.Context) error {
	c.doomed.Store(true)
	if err := c.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	select {
	case <-c.gone:
		return c.exitedBy
	case <-time.After(patience):
		return fmt.Errorf("%s is still there %v after SIGTERM", c, patience)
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

func (f *fleet) kill() {
	for _, c := range f.children {
		if c != nil {
			c.kill()
		}
	}
}

func (f *fleet) history() (*history, error) {
	entries, err := f.ledger.read()
	return newHistory(entries), err
}

// await watches the ledger until it shows something.
func (f *fleet) await(ctx context.Context, what string, shown func(*history) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("waited %v for %s", patience, what))
	defer cancel()
	for ; ctx.Err() == nil; pause(ctx, glance) {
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
