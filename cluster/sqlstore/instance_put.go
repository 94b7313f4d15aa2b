package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster"
)

// A counter runs a statement, and gives the number of rows that it affected.
type counter func(context.Context, query) (int64, error)

// An instanceWrite makes the statements of a put. None of them reads, so a caller's transaction
// needs no snapshot and no round trip but the write's own.
type instanceWrite struct {
	method
	cluster.InstancePut
	clock query
}

func (s *store) PutInstance(ctx context.Context, namespace, name string, put cluster.InstancePut) (bool, error) {
	w := instanceWrite{s.method(namespace, name), put, s.now()}
	w.Schedule, w.Data = w.encode(w.Schedule), w.encode(w.Data)
	if put.Tx == nil {
		return w.put(ctx, nil, w)
	}
	if put.Tx == (*sql.Tx)(nil) || put.Tx == (pgxTx{}) {
		return false, errors.New("sqlstore: the transaction is nil; pass one that is open, or leave the option out")
	}
	in := w.within(put.Tx)
	if in == nil {
		return false, fmt.Errorf("sqlstore: %w: the transaction is of another kind of database than the store's; pass InTx one of the store's", errors.ErrUnsupported)
	}
	return w.put(ctx, in, w)
}

func (w instanceWrite) due() query {
	if w.Due.IsZero() {
		return q(`? + ?`, w.clock, (w.Delay + time.Microsecond - 1).Microseconds())
	}
	return q(`?`, w.Due.UnixMicro())
}

func (w instanceWrite) insert() query {
	return q(`INSERT INTO ? (namespace, method, name, version, generation, since, phase, due, schedule, data, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')`,
		w.table(instancesTable), w.namespace, w.name, w.Key, w.Version, w.Version, w.clock, literal(cluster.PhaseWaiting), w.due(), w.Schedule, w.Data)
}

// assignments change a row that exists. On MySQL each sees those before it, so a column comes after
// all that read it.
func (w instanceWrite) assignments() query {
	keeps := q(`false`)
	if w.Recurring {
		keeps = q(instancesTable+`.schedule = ?`, w.Schedule)
	}
	stays := q(`? OR `+instancesTable+`.phase = ?`, keeps, literal(cluster.PhaseClaimed))
	unless := func(condition query, column string, value query) query {
		return q(column+` = CASE WHEN ? THEN `+instancesTable+`.`+column+` ELSE ? END`, condition, value)
	}
	return q(`version = ?, data = ?, ?, ?, ?, ?, schedule = ?`, w.Version, w.Data,
		unless(keeps, "generation", q(`?`, w.Version)), unless(keeps, "since", w.clock),
		unless(stays, "due", w.due()), unless(stays, "phase", literal(cluster.PhaseWaiting)), w.Schedule)
}

// delete empties the row, and then removes it unless it is claimed. An empty row is due, so one that
// a failure leaves in between is removed by whoever claims it.
func (w instanceWrite) delete(ctx context.Context, count counter) (found bool, _ error) {
	table := w.table(instancesTable)
	n, err := count(ctx, q(`UPDATE ? SET ?, state = '' WHERE ? AND schedule <> ''`, table, w.assignments(), w.row(w.Key)))
	if err == nil {
		_, err = count(ctx, q(`DELETE FROM ? WHERE ? AND schedule = '' AND phase <> ?`, table, w.row(w.Key), literal(cluster.PhaseClaimed)))
	}
	return n > 0, err
}

// onConflict is the put of PostgreSQL and SQLite.
func (w instanceWrite) onConflict(ctx context.Context, in counter) (written bool, err error) {
	if in == nil {
		err = w.use(ctx, func(c conn) error {
			written, err = w.onConflict(ctx, c.count)
			return err
		})
		return written, err
	}
	if w.Schedule == "" {
		return w.delete(ctx, in)
	}
	statement := q(`? ON CONFLICT (namespace, method, name) DO UPDATE SET ?`, w.insert(), w.assignments())
	if w.IfAbsent {
		statement = q(`? WHERE `+instancesTable+`.schedule = ''`, statement)
	}
	n, err := in(ctx, statement)
	return n > 0, err
}
