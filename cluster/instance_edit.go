package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// A basis is what a step on an instance depends on, besides its row and the time.
type basis struct {
	*stored.Definition
	pause instance.Pause
	// claim is the one that was made on this basis, if any.
	claim int64
}

// of gives the basis for working out a claim's turn. Its holder may have less jitter than this replica,
// during a deploy, so another's claim is taken to have begun whatever was due without any.
func (b basis) of(claim int64) basis {
	if b.claim != claim && b.Rules.Jitter > 0 {
		d := *b.Definition
		d.Rules.Jitter, b.Definition = 0, &d
	}
	return b
}

// An instanceEdit is steps on one copy of an instance's row.
type instanceEdit struct {
	row        InstanceRow
	definition instance.Definition
	// err is why this replica cannot follow the row's schedule. No step is made then, nor on a row
	// that has been deleted.
	err error

	state        instance.State
	begun, token int64
	unknown      stored.Unknown
	// turn is Claimed if opening the row began one.
	turn plan.Turn

	fate    instance.Fate
	records []plan.Record
	events  []scheduling.Event
}

// manualClaim is the bit that is set in the id of a claim for manual runs.
const manualClaim = 1

// open decodes a row. A claim writes no state, which is what lets one statement claim many rows.
// So whoever opens a claimed row works out its turn, as the holder did, unless that has been stored.
func (b basis) open(row InstanceRow) *instanceEdit {
	e := &instanceEdit{row: row, definition: instance.Definition{Generation: row.Generation, Since: plan.TimeOf(row.Since)}}
	if row.Schedule == "" {
		return e
	}
	if e.definition.Trigger, e.err = triggerOf(row.Schedule, b.Definition); e.err != nil {
		return e
	}
	if err := e.decode(); err != nil {
		e.fail(err)
	}
	c := row.Claim
	if row.Phase != PhaseClaimed || c.ID == e.begun {
		return e
	}
	// Tokens are times, so that they go on rising after a row is removed. The store's clock may be set back, though.
	if e.token = max(e.token+1, c.Start.UnixMicro()); c.Generation == row.Generation {
		e.begun = c.ID
		e.step(b.of(c.ID), plan.TimeOf(c.Start), func(s *instance.Step) {
			e.turn, _ = s.Begin(plan.Claim{ID: c.ID, Holder: c.Holder, Expires: plan.TimeOf(row.Due)}, c.ID&manualClaim != 0)
		})
	}
	return e
}

func (e *instanceEdit) followed() bool { return e.definition.Trigger != nil }

func (e *instanceEdit) fail(err error) {
	e.events = append(e.events, scheduling.Event{Kind: scheduling.EventError, Err: err})
}

func (e *instanceEdit) step(b basis, now plan.Time, transition func(*instance.Step)) {
	if !e.followed() {
		return
	}
	s := instance.NewStep(&e.state, e.definition, &b.Rules, b.pause.Resumed, now)
	transition(s)
	e.fate, s.Events = s.Conclude(), s.News()
	e.records, e.events = append(e.records, s.Records...), append(e.events, stored.Events(&s.Step)...)
}

// unclaimed gives the write that stores the steps, and ends any claim.
func (e *instanceEdit) unclaimed(now plan.Time) InstanceSwap {
	swap := InstanceSwap{Key: e.row.Key, Replaces: e.row.Version, Version: newVersion(), Due: dueAt(e.fate.Due)}
	switch {
	case e.err != nil:
		// Another replica, or the next release, may have what this one lacks.
		e.fail(e.err)
		swap.State, swap.Due = e.row.State, dueAt(now.Add(remindEvery))
		return swap
	case !e.followed() || e.fate.Remove:
		swap.Remove = true
		return swap
	case e.fate.Failed:
		swap.Phase = PhaseFailed
	case e.fate.Manual:
		swap.Phase = PhaseAsked
	}
	swap.State = e.encode()
	return swap
}

type instanceWrite struct {
	InstanceSwap
	written bool
	err     error
}

// swap writes one row, together with whatever others are to be written within its patience.
func (m *method) swap(swap InstanceSwap, patience time.Duration) (written bool, err error) {
	mine := &instanceWrite{InstanceSwap: swap}
	m.swaps.doWithin(patience, mine, func(all []*instanceWrite) {
		byKey, swaps := make(map[string]*instanceWrite, len(all)), make([]InstanceSwap, 0, len(all))
		for _, w := range all {
			if byKey[w.Key] == nil { // a second write to one key has lost
				byKey[w.Key], swaps = w, append(swaps, w.InstanceSwap)
			}
		}
		var keys []string
		err := m.s.client.call(context.Background(), writing, func(ctx context.Context) (err error) {
			keys, err = m.store.SwapInstances(ctx, m.s.namespace, m.name, swaps)
			return err
		})
		slices.Sort(keys)
		for key, w := range byKey {
			_, w.written = slices.BinarySearch(keys, key)
			w.err = err
		}
	})
	return mine.written, mine.err
}

// load gives a row with no version if there is none.
func (m *method) load(ctx context.Context, key string) (InstanceRow, error) {
	rows, err := m.list(ctx, instance.Query{From: key, Limit: 1})
	if len(rows) == 0 || rows[0].Key != key {
		return InstanceRow{}, err
	}
	return rows[0], err
}

func (m *method) list(ctx context.Context, q instance.Query) (rows []InstanceRow, err error) {
	err = m.s.client.call(ctx, reading, func(ctx context.Context) (err error) {
		rows, err = m.store.ListInstances(ctx, m.s.namespace, m.name, q.From, q.Failed, q.Limit)
		return err
	})
	return rows, err
}

func (m *method) claimedRows(ctx context.Context) (rows []InstanceRow, err error) {
	err = m.s.client.call(ctx, reading, func(ctx context.Context) (err error) {
		rows, err = m.store.ClaimedInstances(ctx, m.s.namespace, m.name)
		return err
	})
	return rows, err
}

// publish follows the write of an edit.
func (m *method) publish(e *instanceEdit, swap InstanceSwap) {
	m.s.mu.Lock()
	m.count(e.row.Key, e.records)
	if !swap.Remove && !swap.Due.IsZero() && swap.Phase != PhaseClaimed {
		m.poller.peekIn(m.s.client.clock.until(swap.Due))
	}
	m.s.mu.Unlock()
	m.tellOf(e.row.Key, e.events...)
}

func (m *method) tellOf(key string, events ...scheduling.Event) {
	for _, e := range events {
		if e.Key = key; e.Kind == scheduling.EventError {
			e.Err = taskError(m.name, fmt.Errorf("instance %q: %w", key, e.Err))
		}
		m.tell(e)
	}
}
