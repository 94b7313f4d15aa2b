package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

var errNoDB = errors.New("sqlstore: the *sql.DB is nil; pass an open one")

// open brings the database to this release's format. The engine is the dialect's name as it is in
// [PostgresSchema], for an error to give.
func open(ctx context.Context, d dialect, engine string) (*sqlStore, error) {
	s := &sqlStore{dialect: d}
	stored, err := s.storedFormat(ctx)
	switch {
	case err != nil:
	case stored > format:
		err = fmt.Errorf("the tables have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	default:
		err = s.migrateOrCreate(ctx, stored, engine)
	}
	if err == nil {
		err = s.probe(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// storedFormat is 0 for an empty database.
func (s *sqlStore) storedFormat(ctx context.Context) (stored int, err error) {
	err = s.use(ctx, access{}, func(c conn) error {
		exists, err := s.has(ctx, c, formatTable)
		if exists {
			err = c.scan(ctx, q(`SELECT coalesce(max(version), 0) FROM ?`, s.table(formatTable)), &stored)
		}
		return err
	})
	return stored, err
}

// createIfMissing leaves a whole schema alone, so that one applied by hand needs no right to create tables.
func (s *sqlStore) createIfMissing(ctx context.Context, stored int, engine string) error {
	whole := stored == format
	err := s.use(ctx, access{}, func(c conn) (err error) {
		for _, table := range []string{schedulesTable, historyTable} {
			if whole {
				whole, err = s.has(ctx, c, table)
			}
		}
		return err
	})
	if whole || err != nil {
		return err
	}
	if err := s.create(ctx, s.tables()); err != nil {
		return fmt.Errorf("creating the tables (or apply %sSchema by hand, which `springtime schema %s` prints): %w", engine, strings.ToLower(engine), err)
	}
	return nil
}

// probe reads each table, so that a missing right or column shows at once.
func (s *sqlStore) probe(ctx context.Context) error {
	return s.use(ctx, access{}, func(c conn) error {
		return errors.Join(
			c.scan(ctx, q(`SELECT `+rowColumns+` FROM ? WHERE false`, s.table(schedulesTable))),
			c.scan(ctx, q(`SELECT `+entryColumns+` FROM ? WHERE false`, s.table(historyTable))))
	})
}
