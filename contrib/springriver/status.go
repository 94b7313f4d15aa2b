package springriver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// staleAfter is the age at which a status has missed a poll.
const staleAfter = 2 * time.Second

// Status is that of the task in all processes, as last read.
func (c controller) Status() scheduling.Status {
	ended, done := c.endedAs(), drain.Closed(c.done)
	st, at := c.latest()
	if (st == nil || c.shared && done) && time.Since(at) > c.s.watch.Timing.PollEvery() && c.s.outage.Load() == nil {
		// The poll has yet to read the row, or no longer does. A failure shows as StaleSince.
		ctx, cancel := context.WithTimeout(context.Background(), staleAfter)
		defer cancel()
		_, _ = c.refresh(ctx)
		st, at = c.latest()
	}
	if st == nil { // This process stands by, and has found no row.
		return scheduling.Status{State: cmp.Or(ended, scheduling.StateNew)}
	}
	r, age, now := st.row, time.Since(at), st.Step
	now.Now, now.Events = now.Now.Add(age), nil
	status := stored.Status(c.name, &now, r.History)
	status.Schedule, status.Declared = st.def.Describe(st.def.schedule(r.inForce())), trigger.Describe(st.def.Trigger)
	status.Rescheduled = r.rescheduled()
	if status.Last.Err != nil {
		status.Last.Err = errors.New(r.Last.Error) // the history has only its beginning
	}
	switch {
	case ended != "" && !c.shared:
		status.State, status.Next, status.Overdue = ended, time.Time{}, 0
		if done {
			status.Active = 0
		}
	case age > staleAfter:
		status.StaleSince = at
	}
	return status
}

func (c controller) History(ctx context.Context) ([]scheduling.Record, error) {
	st, err := c.refresh(ctx)
	if err != nil || st == nil {
		return nil, err
	}
	records, err := st.row.History.Records()
	return stored.Convert.Records(c.name, "", records, st.Zone), taskError(c.name, err)
}

// Running gives the run in flight, in whichever process.
func (c controller) Running(ctx context.Context) ([]scheduling.Record, error) {
	st, err := c.refresh(ctx)
	if err != nil || st == nil {
		return nil, err
	}
	return stored.Convert.Records(c.name, "", st.Running(), st.Zone), nil
}

// refresh reads the row now. If it is gone, the result is what was last seen, if anything.
func (f *future) refresh(ctx context.Context) (*step, error) {
	asked := time.Now()
	rows, err := f.s.store.read(ctx, f.s.store.pool, []string{f.name})
	if r := rows[f.name]; err == nil && r != nil {
		err = r.check()
		if err == nil {
			f.observe(f.decode(r), asked)
		}
	}
	st, _ := f.latest()
	return st, taskError(f.name, err)
}
