package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/migration"
)

// fenceTimeout bounds the wait for transactions that use an old table, which holds up all who come after.
const fenceTimeout = time.Minute

// oldTables is the [migration.Source] of a database.
type oldTables struct {
	s *sqlStore
	// stored is the format that the database had when it was opened, and engine is as open takes it.
	stored int
	engine string
	// hasAnnexes is as of the latest call of Parts.
	hasAnnexes bool
}

// migrateOrCreate looks for the old tables whatever the format says, since a schema that is applied by
// hand sets that before any row has been moved. Once they are empty the migration has nothing to do.
func (s *sqlStore) migrateOrCreate(ctx context.Context, stored int, engine string) error {
	old := &oldTables{s: s, stored: stored, engine: engine}
	switch exists, err := old.has(ctx, migration.TasksTable); {
	case err != nil:
		return err
	case exists:
		return migration.Run(ctx, old)
	}
	return s.createIfMissing(ctx, stored, engine)
}

// read gives f a connection that leaves text as it is. Format 1 escaped only within JSON, which reads the same.
func (o *oldTables) read(ctx context.Context, f func(conn) error) error {
	return o.s.use(ctx, access{}, func(c conn) error {
		c.ascii = false
		return f(c)
	})
}

func (o *oldTables) has(ctx context.Context, table string) (exists bool, err error) {
	err = o.read(ctx, func(c conn) error {
		exists, err = o.s.has(ctx, c, table)
		return err
	})
	return exists, err
}

func (o *oldTables) Now(ctx context.Context) (time.Time, error) {
	var now int64
	err := o.read(ctx, func(c conn) error { return c.scan(ctx, q(`SELECT ?`, o.s.now()), &now) })
	return time.UnixMicro(now), err
}

func (o *oldTables) Parts(ctx context.Context) (parts []migration.Part, err error) {
	o.hasAnnexes, err = o.has(ctx, migration.AnnexesTable)
	if err != nil {
		return nil, err
	}
	for _, kind := range []migration.Kind{migration.Instances, migration.History, migration.Tasks} {
		more, err := o.partsOf(ctx, kind)
		if err != nil {
			return nil, err
		}
		parts = append(parts, more...)
	}
	return parts, nil
}

func (o *oldTables) partsOf(ctx context.Context, kind migration.Kind) (parts []migration.Part, _ error) {
	layout := oldLayoutOf(kind)
	if exists, err := o.has(ctx, layout.table); !exists || err != nil {
		return nil, err
	}
	err := o.read(ctx, func(c conn) error {
		part := migration.Part{Kind: kind}
		parts = nil
		return c.each(ctx, q(`SELECT DISTINCT namespace, `+layout.partName+` FROM ?`, o.s.table(layout.table)),
			func() { parts = append(parts, part) }, &part.Namespace, &part.Name)
	})
	return parts, err
}

// Fence makes only the changes that are missing, so that steps applied by hand need no right to change tables.
func (o *oldTables) Fence(ctx context.Context) error {
	if err := o.fence(ctx); err != nil {
		return fmt.Errorf("%w; if this role may not change tables, apply the steps that `springtime schema --upgrade %s` prints", err, strings.ToLower(o.engine))
	}
	return nil
}

func (o *oldTables) fence(ctx context.Context) error {
	if err := o.s.createIfMissing(ctx, o.stored, o.engine); err != nil {
		return err
	}
	for _, table := range []string{migration.TasksTable, migration.InstancesTable} {
		fenced := func(c conn) error {
			return c.scan(ctx, q(`SELECT `+migration.FencedColumn+` FROM ? WHERE false`, o.s.table(table)))
		}
		if err := o.change(ctx, migration.FenceTable(table), func() bool { return o.read(ctx, fenced) == nil }); err != nil {
			return fmt.Errorf("closing the table %s to earlier releases: %w", table, err)
		}
	}
	return o.change(ctx, []string{migration.SetFormat}, func() bool {
		stored, _ := o.s.storedFormat(ctx)
		return stored >= format
	})
}

// change runs statements unless their work is done, by hand or by a rival that they lose to.
func (o *oldTables) change(ctx context.Context, statements []string, done func() bool) error {
	if done() {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, fenceTimeout)
	defer cancel()
	err := o.s.create(limited, statements)
	switch {
	case err == nil || done():
		return nil
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return fmt.Errorf("it has to wait for the transactions that use the table, such as one with a Put; end them: %w", err)
	}
	return err
}
