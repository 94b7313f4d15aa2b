package released

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/springtime/springtime/test/compat"
)

// An EventKind is what a [Process] has done.
type EventKind string

// The kinds of event. The last two answer a Put.
const (
	Ran      EventKind = "ran"
	Accepted EventKind = "accepted"
	Refused  EventKind = "refused"
)

// An Event is a run of a [Process], or its answer to a Put.
type Event struct {
	Kind             EventKind
	Name, Key, Error string
	At, Scheduled    time.Time
}

// A Process is a running oldreplica. Its lease is [compat.Lease].
type Process struct {
	cmd   *exec.Cmd
	input io.WriteCloser
	// wait returns once the process has ended and its output has been read.
	wait func() error

	mu     sync.Mutex
	events []Event
}

// Start runs the program that [Tree.Build] made of "compat/oldreplica", and does not wait for it to
// open the store. The end of ctx kills it.
func Start(ctx context.Context, program string, d *compat.Database, namespace string, log io.Writer) (*Process, error) {
	cmd := exec.CommandContext(ctx, program, string(d.Engine), d.URL, namespace)
	cmd.Stderr = log
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, input: input}
	p.wait = sync.OnceValue(func() error {
		p.read(output)
		return cmd.Wait()
	})
	go func() { _ = p.wait() }() // Stop gives the error.
	return p, nil
}

func (p *Process) read(output io.Reader) {
	lines := json.NewDecoder(output)
	for {
		var e Event
		if lines.Decode(&e) != nil {
			return
		}
		p.mu.Lock()
		p.events = append(p.events, e)
		p.mu.Unlock()
	}
}

// Events gives all that it has done so far.
func (p *Process) Events() []Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events)
}

// Put asks it to put an instance of [compat.Orders] that is due at once. The answer is an event.
func (p *Process) Put(key string) error {
	_, err := fmt.Fprintln(p.input, key)
	return err
}

// Freeze suspends it until Thaw.
func (p *Process) Freeze() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw lets it go on.
func (p *Process) Thaw() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

// Kill ends it as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may be gone already.
	_ = p.wait()
}

// Stop shuts it down, and gives an error if it has failed, as when it could not open the store.
func (p *Process) Stop() error {
	_ = p.input.Close() // It may be gone already.
	return p.wait()
}
