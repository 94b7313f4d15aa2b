package scheduling

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/instance"
)

// This file has what a task calls while it runs.

// MaxCheckpoint is the most bytes of JSON that a checkpoint may have.
const MaxCheckpoint = 64 << 10

// ErrCompleted is in the error of a [Complete] or a [Checkpoint] whose occurrence and shard have been
// completed already, by this attempt or by another.
var ErrCompleted = inside.ErrCompleted

// A WriteOption adjusts a write to [Instances], a [Checkpoint] or a [Complete]. Package sqlstore has
// the one that makes it part of the caller's transaction.
type WriteOption func(*instance.Options)

type snoozeError time.Duration

func (e snoozeError) Error() string { return fmt.Sprintf("snoozed for %v", time.Duration(e)) }

// Snooze gives an error for a task to return, wrapped or not, to have the same occurrence run again
// after d. That is neither a success nor a failure. It uses no retry and holds no worker, and the task
// counts as overdue meanwhile.
func Snooze(d time.Duration) error { return snoozeError(min(max(d, 0), longestWait)) }

// Snoozed reports whether err is or wraps a [Snooze], and for how long. It is for middleware and tests.
func Snoozed(err error) (d time.Duration, ok bool) {
	if err == nil {
		return 0, false
	}
	snooze, ok := as[snoozeError](err)
	return time.Duration(snooze), ok
}

// Checkpoint stores state, as JSON of up to [MaxCheckpoint] bytes, for the run's occurrence and shard.
// Every later attempt at those gets it from [LastCheckpoint]; the next occurrence does not. It is
// stored when the call returns or, with sqlstore.InTx, when that transaction commits. An attempt that
// has lost its claim gets an error, and must then roll back.
//
// Outside a run it stores nothing.
func Checkpoint(ctx context.Context, state any, opts ...WriteOption) error {
	text, err := json.Marshal(state)
	switch {
	case err != nil:
		err = fmt.Errorf("it cannot be encoded as JSON: %w", err)
	case len(text) > MaxCheckpoint:
		err = fmt.Errorf("it is %d bytes of JSON, and the limit is %d; store it elsewhere, and keep its id", len(text), MaxCheckpoint)
	case !utf8.Valid(text):
		err = errors.New("it is not UTF-8; keep it as a []byte")
	}
	if c := runOf(ctx); c != nil && err == nil {
		err = c.host().Checkpoint(ctx, string(text), applyAll(opts))
	}
	return callError("Checkpoint", err)
}

// LastCheckpoint gives the latest [Checkpoint] of the run's occurrence and shard. Outside a run there is none.
func LastCheckpoint[T any](ctx context.Context) (state T, found bool, err error) {
	c := runOf(ctx)
	if c == nil {
		return state, false, nil
	}
	text, err := c.host().LastCheckpoint(ctx)
	if err != nil || text == "" {
		return state, false, callError("LastCheckpoint", err)
	}
	var decoded T
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		return state, false, callError("LastCheckpoint", fmt.Errorf("%.100s cannot be decoded into a %T; ask for the type that was saved: %w", text, state, err))
	}
	return decoded, true, nil
}

// Complete with sqlstore.InTx makes the run's success part of the caller's transaction. Of all the
// attempts at one occurrence and shard, at most one such transaction commits. The others get an error,
// and must roll back. Once it has committed the occurrence has succeeded, whatever the task then
// returns and whatever becomes of the process.
//
// Without the option the success is stored at once. Outside a run it does nothing.
func Complete(ctx context.Context, opts ...WriteOption) error {
	c := runOf(ctx)
	if c == nil {
		return nil
	}
	return callError("Complete", c.host().Complete(ctx, applyAll(opts)))
}

func callError(function string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("scheduling: %s: %w", function, err)
}

// Stopping gives a channel that is closed once this process is giving the run's task up, as at the start
// of a shutdown. The run may go on for the grace period. To hand over at once, it saves a [Checkpoint]
// and returns Snooze(0). Outside a run the channel is nil, and so never ready.
func Stopping(ctx context.Context) <-chan struct{} {
	c := runOf(ctx)
	if c == nil {
		return nil
	}
	return c.host().Stopping()
}

// Progress says how far the run has come, for its [Report]. Total is 0 if it is not known. A call
// writes nothing to a store, so it may be made for every item.
func Progress(ctx context.Context, done, total int64) {
	if c := runOf(ctx); c != nil {
		c.host().Reporter().Progress(max(done, 0), max(total, 0))
	}
}

// Logger gives the logger of the run's scheduler, with the run's attributes. Its latest lines are also
// kept for the run's [Report]. Outside a run it is [slog.Default].
func Logger(ctx context.Context) *slog.Logger {
	c := runOf(ctx)
	if c == nil {
		return slog.Default()
	}
	application := c.hooks().logger().Handler().WithAttrs(c.identify().attrs())
	return slog.New(c.host().Reporter().Handler(application))
}

// A Report is what an attempt has told of itself.
type Report struct {
	// Done and Total are those of its latest [Progress].
	Done, Total int64
	// Lines are the latest of its [Logger], oldest first: up to 50, and up to 4 KiB of text.
	Lines []Line
	// EarlierLines counts those that were left out.
	EarlierLines int64
	// Checkpoint is the JSON of the latest [Checkpoint], cut at 500 bytes. It is empty if there is none.
	Checkpoint string
}

// A Line was logged by a run. Its Text is the message and then the attributes, cut at 500 bytes.
type Line = struct {
	Time  time.Time
	Level slog.Level
	Text  string
}
