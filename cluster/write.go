package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file is how every row of a task or an instance changes: read it, apply the requests that are
// waiting, swap it, and begin again if another replica wrote first.

// A row remembers the ids of this many requests. That of a method remembers more, since all replicas write it.
const keptWrites, keptMethodWrites = 4, 32

var (
	// errUnchanged is for a change to return when it has left the state alone.
	errUnchanged = errors.New("nothing to change")
	// errLanded is for a change to return when it finds that its earlier try took effect.
	errLanded = errors.New("it was written already")
)

// A request is a change to make to a row. It may be applied to several copies of the row
// before one is stored. If it returns an error it has changed nothing.
type request struct {
	change func(*edit) error
	// fresh has it start from the stored row, and not from the copy that this replica last saw.
	fresh bool
	// once keeps it from being applied again, if a write that seemed to fail took effect.
	once bool
	// creates is set for a Put, and mends for a Put or a Delete, which replace a damaged state.
	creates, mends bool
	// patience is how long its write may wait to be made together with others.
	patience time.Duration
	// takes is the claim that it is to make a turn of, in place of [stored.State.SpellOutClaim].
	takes int64

	// id is set when it is tried in a write that the row will remember. unsure is set once a write
	// of it has failed, and so may have taken effect.
	id     int32
	unsure bool
	// latest is what came of its latest try, and landed what came of earlier ones that took effect.
	latest, landed outcome
	err            error
}

type outcome struct {
	events  []scheduling.Event
	records []plan.Record
}

func (o outcome) and(more outcome) outcome {
	return outcome{slices.Concat(o.events, more.events), slices.Concat(o.records, more.records)}
}

// applyTo reports whether the request may have changed the state.
func (r *request) applyTo(e *edit) bool {
	r.err = nil
	if r.id != 0 && slices.Contains(e.state.Writes, r.id) {
		if r.once {
			return false
		}
		r.id, r.landed, r.latest = 0, r.landed.and(r.latest), outcome{}
	}
	earlier := len(e.Records)
	e.Events = nil
	if r.err = r.change(e); r.err != nil {
		return false
	}
	if e.Method != nil {
		e.Conclude()
	}
	r.latest = outcome{stored.Events(&e.Step), e.Records[earlier:]}
	if r.once || len(r.latest.events) > 0 {
		if r.id == 0 {
			r.id = 1 + int32(e.task.s.link.Random.Uint64()>>34)
		}
		kept := keptWrites
		if e.row.Key == "" && e.task.method != nil {
			kept = keptMethodWrites
		}
		e.state.Writes = instance.Keep(e.state.Writes, kept, r.id)
	}
	return true
}

// An entry is this replica's hold on one row. A declared task has one for as long as it lives, and an
// instance only while it is being run or changed.
type entry struct {
	task *task
	id   store.ID
	// rows is the way to the store.
	rows rows

	// requests keeps changes to the row apart, so that a trigger is never asked concurrently.
	requests link.Combiner[*request]
	// kept spares the next request a decoding, while the row is being run or is due soon. Only requests use it.
	kept keptState
	// seen is the newest copy. It is guarded by the scheduler's lock.
	seen link.Copy
}

// A keptState is a row's state, decoded. Of a row with a claim it is known by the version, since it has the
// claim's turn. Otherwise it is known by its text, which a claim leaves as it is.
type keptState struct {
	state   *stored.State
	version int64
	text    string
}

// rows is a [link.Link], or a [caller].
type rows interface {
	Load(store.ID) (link.Copy, error)
	Swap(s store.Swap, patience time.Duration) (written bool, err error)
}

// entryFor gives the task's own entry or, for an instance, a new one.
func (t *task) entryFor(key string) *entry {
	if key == "" {
		return &t.entry
	}
	return &entry{task: t, id: store.ID{Name: t.name, Key: key}, rows: t.s.link}
}

// see keeps a copy of the row if it is newer, and reports whether it was. The lock is held.
func (n *entry) see(row link.Copy) bool {
	newer := row.Order >= n.seen.Order
	if newer {
		n.seen = row
	}
	return newer
}

func (n *entry) lastSeen() link.Copy {
	n.task.s.mu.Lock()
	defer n.task.s.mu.Unlock()
	return n.seen
}

// try makes a request once, together with any others for this row.
func (n *entry) try(r *request) error {
	if n.id.Key != "" { // An instance's entry has one user.
		n.writeAll([]*request{r})
	} else {
		n.requests.Do(r, n.writeAll)
	}
	switch {
	case errors.Is(r.err, errUnchanged):
		r.latest, r.err = outcome{}, nil
	case errors.Is(r.err, errLanded):
		r.err = nil
	case link.IsOutage(r.err):
		r.fresh, r.unsure = true, true
	}
	return r.err
}

func (n *entry) writeAll(requests []*request) {
	if err := n.write(requests); err != nil {
		for _, r := range requests {
			r.err = err
		}
	}
}

// write applies requests to the row until a swap wins.
func (n *entry) write(requests []*request) (err error) {
	row := n.lastSeen()
	fresh := row.Order == 0 || slices.ContainsFunc(requests, func(r *request) bool { return r.fresh })
	creates := requests[0].creates
	if n.id.Key != "" && (creates || requests[0].takes != 0) && len(n.task.formerNames()) > 0 {
		fresh = true // The key may have a row under one of those.
	}
	for refused := int64(-1); ; fresh = true {
		if fresh {
			if row, err = n.locate(creates); err != nil {
				return err
			}
		}
		e, err := n.open(row, requests)
		if err != nil {
			return err
		}
		changed, failed := false, false
		for _, r := range requests {
			changed = r.applyTo(e) || changed
			failed = failed || r.err != nil
		}
		if e.implied && len(requests) == 1 {
			n.kept = keptState{state: e.state, version: row.Version}
			return nil
		}
		var swap store.Swap
		// A task's row that is gone comes back only by being declared.
		if changed = changed && (len(e.state.Variants) > 0 || n.task.method != nil); changed {
			swap = e.swap()
			changed = e.changes(&swap)
		}
		switch {
		case !fresh && (failed || !changed):
			continue // An old copy proves nothing.
		case !changed:
			n.observe(row, e)
			return nil
		case row.Version == refused:
			return link.ErrLocked
		}
		if written, err := n.store(e, swap, requests); written || err != nil {
			return err
		}
		refused = row.Version
	}
}

// open begins an edit for those requests. One that takes the row's claim is moved to the front.
func (n *entry) open(row link.Copy, requests []*request) (*edit, error) {
	kept := n.kept
	n.kept = keptState{}
	if kept.version != 0 && kept.version == row.Version {
		return n.task.newEdit(row, kept.state), nil
	}
	state, err := kept.state, error(nil)
	if kept.text == "" || kept.text != row.State {
		state, err = decode(row)
	}
	if errors.Is(err, errDamaged) && requests[0].mends {
		state, err = &stored.State{Variants: make([]stored.Variant, 1)}, nil
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(requests, func(r *request) bool { return r.takes == row.Version && r.takes != 0 }); i >= 0 {
		requests[0], requests[i] = requests[i], requests[0]
	} else {
		state.SpellOutClaim(row.Row)
	}
	return n.task.newEdit(row, state), nil
}

// store makes one swap, and follows it if it wins.
func (n *entry) store(e *edit, swap store.Swap, requests []*request) (written bool, err error) {
	s, patience := n.task.s, time.Duration(0)
	if len(requests) == 1 && e.Batch() == nil { // Shards and followers wait for the write.
		patience = requests[0].patience
	}
	swap.Version = s.link.Random.Version()
	written, err = n.rows.Swap(swap, patience)
	if !written && err == nil && patience > 0 {
		// A rival's claim briefly locks rows that it then passes over. In a backlog that is the likely
		// cause, and a place in the next write costs much less than a read.
		written, err = n.rows.Swap(swap, patience)
	}
	if !written {
		return false, err
	}
	if swap.KeepData {
		swap.Data = e.row.Data
	}
	if swap.Remove {
		swap.Row = store.Row{ID: n.id}
	} else if e.Active() > 0 || !swap.Due.IsZero() && s.link.Clock.Until(swap.Due) < s.link.Timing.PollEvery() {
		n.kept = keptState{e.state, swap.Version, swap.State}
	}
	n.observe(s.link.CopyOf(swap.Row), e)
	if !swap.Due.IsZero() && e.FreeShards(e.Now) == 0 { // Runs take free shards without the poller.
		n.task.session.poller.expect(swap.Queue, swap.Due)
	}
	return true, nil
}

// observe takes in a copy of the row, and the edit that has its state.
func (n *entry) observe(row link.Copy, e *edit) {
	n.task.s.mu.Lock()
	defer n.task.s.mu.Unlock()
	if n.see(row) && n.id.Key == "" {
		n.task.observe(e)
	}
}

// persist makes a request for as long as the store fails or the row is locked. It tries once
// even if ctx has ended. It calls delayed each time that the row is locked.
func (n *entry) persist(ctx context.Context, delayed func(), r *request) error {
	timing, began := n.task.s.link.Timing, time.Now()
	// Most locks are another replica's write, and gone in a moment.
	for wait := time.Millisecond; ; wait = min(2*wait, timing.RetryEvery()) {
		switch err := n.try(r); {
		case errors.Is(err, link.ErrLocked):
			delayed()
			// A user's transaction may lock an instance for as long as it likes.
			if n.id.Key == "" && time.Since(began) > timing.CallTimeout() {
				n.complain(err)
			}
		case link.IsOutage(err):
			wait, began = timing.RetryEvery(), time.Now()
		default:
			return err
		}
		if !lease.Sleep(ctx, wait, nil) {
			return r.err
		}
	}
}

// tryOnce makes a request, waits out only a brief lock, and reports what came of it.
func (n *entry) tryOnce(r *request) error {
	err := link.RetryLocked(n.task.s.lifetime, func() error { return n.try(r) })
	n.report(r)
	return err
}

// report tells the task's hooks what came of a request, now that they are free to call back.
func (n *entry) report(r *request) {
	all := r.latest
	if r.err != nil {
		all = outcome{}
	}
	if len(r.landed.events) > 0 {
		all = r.landed.and(all)
	}
	r.landed = outcome{}
	if n.id.Key != "" {
		n.task.count(n.id.Key, all.records)
	}
	n.tell(all.events...)
	if n.id.Key == "" {
		n.task.closeIfOver()
	}
}
