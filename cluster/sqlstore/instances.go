package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/springtime/springtime/cluster"
)

var _ cluster.InstanceStore = (*store)(nil)

// An instanceDialect is the part of a dialect that only instances need.
type instanceDialect interface {
	instanceSchema() schema
	// encode is the inverse of decode.
	encode(data string) string
	// within gives the way to write in a caller's transaction, or nil for one of another kind.
	within(tx any) counter
	// put follows the rule of cluster.InstancePut. The counter is nil outside a transaction.
	put(ctx context.Context, in counter, w instanceWrite) (bool, error)
	// claim applies the assignments to the first rows that nobody has locked, and gives them.
	claim(ctx context.Context, m method, rows selection, limit int, assignments query) ([]cluster.InstanceRow, error)
	swapInstances(ctx context.Context, m method, swaps []cluster.InstanceSwap) ([]string, error)
}

// A method is the rows of one method's instances.
type method struct {
	dialect
	instanceDialect
	namespace, name string
}

func (s *store) method(namespace, name string) method {
	return method{s.dialect, s.dialect.(instanceDialect), namespace, name}
}

func (m method) rows() query { return q(`namespace = ? AND method = ?`, m.namespace, m.name) }

func (m method) row(key string) query { return q(`? AND name = ?`, m.rows(), key) }

// literal writes a phase into the statement, where the planner can match it with a partial index.
func literal(phase cluster.InstancePhase) query { return q(strconv.Itoa(int(phase))) }

func (m method) byDue(phase cluster.InstancePhase, where query) selection {
	return selection{instancesTable, instancesTable + "_due", "due", q(`? AND phase = ? AND ?`, m.rows(), literal(phase), where)}
}

const instanceColumns = `name, version, schedule, data, generation, since, phase, due, state, claim, holder, claim_start, claim_generation`

// read runs a statement that gives instanceColumns.
func (m method) read(ctx context.Context, c conn, statement query) (rows []cluster.InstanceRow, err error) {
	var r cluster.InstanceRow
	var since, due, claim, start, generation sql.NullInt64
	var holder sql.NullString
	err = c.each(ctx, statement, func() {
		r.Schedule, r.Data, r.State, r.Since, r.Due = m.decode(r.Schedule), m.decode(r.Data), m.decode(r.State), instant(since), instant(due)
		r.Claim = cluster.InstanceClaim{ID: claim.Int64, Holder: m.decode(holder.String), Start: instant(start), Generation: generation.Int64}
		rows = append(rows, r)
	}, &r.Key, &r.Version, &r.Schedule, &r.Data, &r.Generation, &since, (*int)(&r.Phase), &due, &r.State, &claim, &holder, &start, &generation)
	return rows, err
}

// fetch is read on a connection of the store's own.
func (m method) fetch(ctx context.Context, statement query) (rows []cluster.InstanceRow, err error) {
	err = m.use(ctx, func(c conn) error {
		rows, err = m.read(ctx, c, statement)
		return err
	})
	return rows, err
}

func (s *store) PrepareInstances(ctx context.Context) error {
	m := s.method("", "")
	err := s.use(ctx, func(c conn) error { return s.ensure(ctx, c, m.instanceSchema()) })
	if err == nil {
		_, err = s.ListInstances(ctx, "", "", "", false, 1) // A missing right or column shows now.
	}
	if err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	return nil
}

func (s *store) PeekInstances(ctx context.Context, namespace string, methods []string) (now time.Time, peeks []cluster.InstancePeek, err error) {
	clock, selects := s.now(), make([]query, len(methods))
	for i, name := range methods {
		first := func(phase cluster.InstancePhase, where query) query {
			return q(`(?)`, s.first("due", s.method(namespace, name).byDue(phase, where), 1))
		}
		phases := []cluster.InstancePhase{cluster.PhaseWaiting, cluster.PhaseAsked, cluster.PhaseClaimed, cluster.PhaseFailed}
		selects[i] = q(`SELECT ?, ?, ?, ?`, q(strconv.Itoa(i)), clock, first(cluster.PhaseWaiting, q(`due > ?`, clock)),
			join(", ", phases, func(phase cluster.InstancePhase) query { return first(phase, q(`due IS NOT NULL`)) }))
	}
	var i int
	var read, next, waiting, asked, claimed, failed sql.NullInt64
	peeks = make([]cluster.InstancePeek, len(methods))
	err = s.use(ctx, func(c conn) error {
		return c.each(ctx, join(" UNION ALL ", selects, func(one query) query { return one }), func() {
			peeks[i] = cluster.InstancePeek{Next: instant(next), Waiting: instant(waiting), Asked: instant(asked), Claimed: instant(claimed), Failed: instant(failed)}
		}, &i, &read, &next, &waiting, &asked, &claimed, &failed)
	})
	return instant(read), peeks, err
}

func (s *store) ClaimInstances(ctx context.Context, namespace, name string, want cluster.InstanceClaimRequest) ([]cluster.InstanceRow, error) {
	m, now := s.method(namespace, name), s.now()
	return m.claim(ctx, m, m.byDue(want.Phase, q(`due BETWEEN ? AND ?`, want.Earliest.UnixMicro(), now)), want.Limit,
		q(`version = ?, claim = ?, holder = ?, claim_start = ?, claim_generation = generation, phase = ?, due = ? + ?`,
			want.ID, want.ID, m.encode(want.Holder), now, literal(cluster.PhaseClaimed), now, want.Lease.Microseconds()))
}

func (s *store) ListInstances(ctx context.Context, namespace, name, from string, failed bool, limit int) ([]cluster.InstanceRow, error) {
	m := s.method(namespace, name)
	rows := selection{instancesTable, primaryKey, "name", q(`? AND name >= ?`, m.rows(), from)}
	if failed {
		rows.index, rows.where = instancesTable+"_failed", q(`? AND phase = ?`, rows.where, literal(cluster.PhaseFailed))
	}
	return m.fetch(ctx, s.first(instanceColumns, rows, limit))
}

func (s *store) ClaimedInstances(ctx context.Context, namespace, name string) ([]cluster.InstanceRow, error) {
	m := s.method(namespace, name)
	return m.fetch(ctx, s.first(instanceColumns, m.byDue(cluster.PhaseClaimed, q(`due IS NOT NULL`)), math.MaxInt32))
}

func (s *store) SwapInstances(ctx context.Context, namespace, name string, swaps []cluster.InstanceSwap) ([]string, error) {
	m := s.method(namespace, name)
	if len(swaps) == 0 {
		return nil, nil
	}
	return m.swapInstances(ctx, m, swaps)
}

// swapEach makes the swaps one by one, within a transaction.
func (m method) swapEach(ctx context.Context, c conn, swaps []cluster.InstanceSwap) (keys []string, _ error) {
	for _, s := range swaps {
		statement := q(`DELETE FROM ?`, m.table(instancesTable))
		if !s.Remove {
			statement = q(`UPDATE ? SET version = ?, phase = ?, due = ?, state = ?`, m.table(instancesTable), s.Version, literal(s.Phase), micros(s.Due), s.State)
		}
		n, err := c.count(ctx, q(`? WHERE ? AND version = ?`, statement, m.row(s.Key), s.Replaces))
		if err != nil {
			return nil, err
		}
		if n > 0 {
			keys = append(keys, s.Key)
		}
	}
	return keys, nil
}
