package sqlstore

import (
	"context"
	"database/sql"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/cluster/store"
)

// entryColumns are those of [entry.values].
const entryColumns = `name, scheduled, serial, instance_key, recorded, outcome, data`

// An entry is to be written with the row that has its ID.
type entry struct {
	store.Entry
	row store.ID
}

func entriesOf(swaps []store.Swap) (entries []entry) {
	for _, s := range swaps {
		for _, e := range s.Entries {
			entries = append(entries, entry{e, s.ID})
		}
	}
	return entries
}

func (e entry) values() []any {
	return []any{e.row.Name, e.Scheduled.UnixMicro(), e.Serial, e.Key, e.Recorded.UnixMicro(), e.Outcome, e.Data}
}

// insertEntries adds the entries of swaps that have been applied.
func insertEntries(ctx context.Context, c conn, p phrases, namespace string, swaps []store.Swap) error {
	for batch := range batches(entriesOf(swaps), p.chunk(), func(e entry) int { return len(e.Data) }) {
		statement := insert(p.table(historyTable), entryColumns, namespace, mapped(batch, entry.values))
		if err := c.exec(ctx, q(`? ?`, statement, p.ifAbsent(historyTable))); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqlStore) History(ctx context.Context, namespace string, want store.HistoryQuery) (entries []store.Entry, err error) {
	rows := selection{
		index: byPosition, prefix: []any{namespace, want.Name},
		where: q(`scheduled >= ? AND ?`, want.From.UnixMicro(), s.before(want.Before)),
	}
	if want.Key != "" {
		rows.index, rows.prefix = byKey, append(rows.prefix, want.Key)
	}
	if want.Outcome != "" {
		rows.filter = q(`outcome = ?`, want.Outcome)
	}
	err = s.read(ctx, func(c conn) error {
		var scheduled, serial, recorded int64
		var key, outcome, data sql.NullString
		entries = nil
		return c.each(ctx, s.first("scheduled, serial, instance_key, recorded, outcome, data", rows, want.Limit), func() {
			entries = append(entries, store.Entry{
				Position: store.Position{Scheduled: time.UnixMicro(scheduled), Serial: serial, Key: c.decode(key)},
				Recorded: time.UnixMicro(recorded), Outcome: c.decode(outcome), Data: c.decode(data),
			})
		}, &scheduled, &serial, &key, &recorded, &outcome, &data)
	})
	return entries, err
}

// beforeByRowValue is [phrases.before] for the databases whose indexes serve such a comparison.
func beforeByRowValue(p store.Position) query {
	return q(`(scheduled, serial, instance_key) < (?, ?, ?)`, p.Scheduled.UnixMicro(), p.Serial, p.Key)
}

func (s *sqlStore) Prune(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	rows := selection{index: byRecording, prefix: []any{namespace}, where: q(`recorded < ?`, before.UnixMicro())}
	return s.removeEntries(ctx, rows, limit)
}

func (s *sqlStore) Erase(ctx context.Context, namespace, name, prefix string, limit int) (int, error) {
	rows := selection{index: byPosition, prefix: []any{namespace, name}}
	if prefix != "" {
		rows.index, rows.where = byKey.across(s.collation()), q(`instance_key >= ?`+s.collation(), prefix)
	}
	if end, bounded := endOfPrefix(prefix); bounded {
		rows.where = q(`? AND instance_key < ?`+s.collation(), rows.where, end)
	}
	return s.removeEntries(ctx, rows, limit)
}

// endOfPrefix gives the first text that sorts after all that begin with prefix, if there is one.
func endOfPrefix(prefix string) (end string, bounded bool) {
	runes := []rune(strings.TrimRight(prefix, string(utf8.MaxRune)))
	if len(runes) == 0 {
		return "", false
	}
	last := &runes[len(runes)-1]
	*last++
	for !utf8.ValidRune(*last) { // UTF-8 has no surrogates.
		*last++
	}
	return string(runes), true
}

func (s *sqlStore) removeEntries(ctx context.Context, rows selection, limit int) (int, error) {
	var removed int64
	err := s.use(ctx, access{writes: true, atomic: true}, func(c conn) (err error) {
		removed, err = c.count(ctx, s.deleteFirst(rows, limit))
		return err
	})
	return int(removed), err
}
