package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// spareIdleTime is how long a spare connection outlasts the last call. A scheduler calls about once a second.
	spareIdleTime = 5 * time.Second
	// spareLifetime is when a spare is exchanged, so that the pool's own limits on age still apply.
	spareLifetime = 30 * time.Second
)

// A pool lends connections of the application's *sql.DB. Runs may use up one that has a limit, and
// their leases must be renewed all the same, so it keeps a spare connection between calls.
type pool struct {
	db    *sql.DB
	spare chan borrowed // It holds one at most.
	// idle gives the spare back once the calls have stopped.
	idle atomic.Pointer[time.Timer]
}

type borrowed struct {
	*sql.Conn
	since time.Time
}

func newPool(db *sql.DB) *pool { return &pool{db: db, spare: make(chan borrowed, 1)} }

// use calls f once. The pool's own methods would repeat a write whose answer lib/pq has lost.
func (p *pool) use(ctx context.Context, how access, f func(*sql.Conn) error) error {
	// The only connection of a pool cannot be spared, and a pool without a limit never runs out.
	spares := !how.waits && p.db.Stats().MaxOpenConnections > 1
	take := p.borrow
	if spares {
		take = p.spareOrBorrow
	}
	one, err := take(ctx)
	if err != nil {
		return err
	}
	err = f(one.Conn)
	if spares && (err == nil || one.PingContext(ctx) == nil) {
		p.keep(one)
	} else {
		_ = one.Close()
	}
	switch {
	case err == nil && how.writes:
		// At the deadline lib/pq cancels the wait for a synchronous standby, and the server then
		// reports success for a commit that only it has.
		return ctx.Err()
	case err != nil && ctx.Err() != nil && !errors.Is(err, ctx.Err()):
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return err
}

func (p *pool) borrow(ctx context.Context) (borrowed, error) {
	one, err := p.db.Conn(ctx)
	return borrowed{one, time.Now()}, err
}

// spareOrBorrow gives whichever comes first, the spare or a connection from the pool.
func (p *pool) spareOrBorrow(ctx context.Context) (borrowed, error) {
	select {
	case one := <-p.spare:
		return p.exchangeIfOld(ctx, one), nil
	default:
	}
	type result struct {
		one borrowed
		err error
	}
	fresh := make(chan result)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		one, err := p.borrow(ctx)
		select {
		case fresh <- result{one, err}:
		case <-ctx.Done():
			if err == nil {
				_ = one.Close()
			}
		}
	}()
	select {
	case one := <-p.spare:
		return one, nil
	case r := <-fresh:
		return r.one, r.err
	case <-ctx.Done():
		return borrowed{}, ctx.Err()
	}
}

// exchangeIfOld lets go of the old connection only once it has another.
func (p *pool) exchangeIfOld(ctx context.Context, old borrowed) borrowed {
	if time.Since(old.since) < spareLifetime {
		return old
	}
	if stats := p.db.Stats(); stats.InUse >= stats.MaxOpenConnections {
		return old
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	fresh, err := p.borrow(ctx)
	if err != nil {
		return borrowed{old.Conn, time.Now()}
	}
	_ = old.Close()
	return fresh
}

func (p *pool) keep(one borrowed) {
	select {
	case p.spare <- one:
		if earlier := p.idle.Swap(time.AfterFunc(spareIdleTime, p.release)); earlier != nil {
			earlier.Stop()
		}
	default:
		_ = one.Close()
	}
}

// release gives the spare back, if there is one.
func (p *pool) release() {
	select {
	case one := <-p.spare:
		_ = one.Close()
	default:
	}
}

// inTransaction calls f, and commits unless that fails.
func inTransaction(ctx context.Context, one *sql.Conn, level sql.IsolationLevel, f func(sender) error) error {
	tx, err := one.BeginTx(ctx, &sql.TxOptions{Isolation: level})
	if err != nil {
		return err
	}
	if err := f(sqlSender{tx}); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// idleLimit is how long a server should wait, within a transaction, for our next statement.
// A replica that freezes there would otherwise keep its rows locked until it wakes.
func idleLimit(ctx context.Context) (seconds int) {
	if deadline, ok := ctx.Deadline(); ok {
		return 1 + max(int(time.Until(deadline).Seconds()), 0)
	}
	return 10
}
