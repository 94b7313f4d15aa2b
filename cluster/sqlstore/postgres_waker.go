package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

const (
	// smallestListeningPool leaves the application two connections, beside the listener's and the spare.
	smallestListeningPool = 4
	// poolCheckEvery is how often a listener sees whether the pool can do without its connection.
	poolCheckEvery = 500 * time.Millisecond
)

var errPoolIsShort = errors.New("the pool has no connection to spare for listening")

// A wakingStore is a store on PostgreSQL through pgx, which carries signals by NOTIFY.
type wakingStore struct {
	*sqlStore
	postgres *postgres
}

var _ store.Waker = wakingStore{}

// channel is a hash, since its name may have only 63 bytes.
func (s wakingStore) channel(namespace string) string {
	sum := sha256.Sum256([]byte(s.postgres.schema + "\x00" + namespace))
	return fmt.Sprintf("springtime_%x", sum[:12])
}

func (s wakingStore) Signal(ctx context.Context, namespace string, tx store.Tx, signals []store.Signal) error {
	return s.run(ctx, tx, access{waits: true}, func(c conn) error {
		c.ascii = false
		return c.exec(ctx, q(`SELECT pg_notify(?, payload) FROM unnest(?) AS payload`, s.channel(namespace), texts(mapped(signals, store.Signal.String))))
	})
}

// Listen borrows a connection of the application's pool, for as long as that has others.
func (s wakingStore) Listen(ctx context.Context, namespace string, heard func(store.Signal)) error {
	db := s.postgres.pool.db
	if limit := db.Stats().MaxOpenConnections; limit > 0 && limit < smallestListeningPool {
		return fmt.Errorf("sqlstore: %w: %w; let it have %d", errors.ErrUnsupported, errPoolIsShort, smallestListeningPool)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	one, err := borrowSoon(ctx, db)
	if err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	defer one.Close()
	go func() { stop(awaitShortage(ctx, db)) }()

	err = s.listenOn(ctx, one, namespace, func(payload string) {
		if signal, ok := store.ParseSignal(payload); ok {
			s.floors.lower(namespace, signal.Queue, signal.Due)
			heard(signal)
		}
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("sqlstore: %w", err)
}

func (s wakingStore) listenOn(ctx context.Context, one *sql.Conn, namespace string, heard func(payload string)) error {
	var backend uint32
	if err := s.postgres.over(sqlSender{one}).scan(ctx, q(`SELECT pg_backend_pid()`), &backend); err != nil {
		return err
	}
	var failure error
	_ = one.Raw(func(driverConn any) error { // Only failure says what went wrong.
		native, found := findPgxConn(reflect.ValueOf(driverConn), 0)
		if !found || native.pid() != backend {
			// Behind a pooler the notifications would pile up in whichever client next had the backend.
			failure = fmt.Errorf("%w: a connection through a pooler, or a wrapper that hides pgx's, cannot listen", errors.ErrUnsupported)
			return nil
		}
		defer native.close() // A pgxpool under the *sql.DB would otherwise lend it out again, still listening.
		failure = native.listen(ctx, s.channel(namespace), heard)
		return driver.ErrBadConn // The pool discards it.
	})
	return failure
}

func borrowSoon(ctx context.Context, db *sql.DB) (*sql.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, poolCheckEvery)
	defer cancel()
	one, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errPoolIsShort, err)
	}
	return one, nil
}

// awaitShortage returns when the pool cannot give a connection. It has to ask for one, since the limit
// may be that of a pgxpool under it.
func awaitShortage(ctx context.Context, db *sql.DB) error {
	ticker := time.NewTicker(poolCheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if db.Stats().Idle > 0 {
			continue
		}
		one, err := borrowSoon(ctx, db)
		if err != nil {
			return err
		}
		_ = one.Close()
	}
}
