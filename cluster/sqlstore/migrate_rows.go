package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/migration"
)

// An oldLayout is the table of one kind of part. Its primary key is the namespace, the part's name and the order.
type oldLayout struct{ table, partName, order string }

func oldLayoutOf(kind migration.Kind) oldLayout {
	switch kind {
	case migration.Instances:
		return oldLayout{migration.InstancesTable, "method", "name"}
	case migration.History:
		return oldLayout{migration.HistoryTable, "name", "scheduled, id"}
	}
	return oldLayout{migration.TasksTable, "''", "name"}
}

// inPart selects the rows of a part that meet a condition.
func inPart(part migration.Part, condition query) selection {
	layout := oldLayoutOf(part.Kind)
	rows := selection{index: index{table: layout.table, prefix: []string{"namespace"}, order: layout.order}, prefix: []any{part.Namespace}, where: condition}
	if part.Kind != migration.Tasks {
		rows.index.prefix, rows.prefix = append(rows.index.prefix, layout.partName), append(rows.prefix, part.Name)
	}
	return rows
}

// Read begins at the last row of the page before, which has been removed.
func (o *oldTables) Read(ctx context.Context, part migration.Part, from string, limit int) (page migration.Page, err error) {
	err = o.read(ctx, func(c conn) error {
		switch part.Kind {
		case migration.Instances:
			page, err = o.readInstances(ctx, c, inPart(part, q(`name >= ?`, from)), limit)
		case migration.History:
			page, err = o.readEntries(ctx, c, part, from, limit)
		case migration.Tasks:
			page, err = o.readTasks(ctx, c, part.Namespace, o.s.first("name, data", inPart(part, q(`name >= ?`, from)), limit))
		}
		return err
	})
	page.Last = page.Len() < limit
	return page, err
}

func (o *oldTables) Load(ctx context.Context, namespace string, names []string) ([]migration.Task, error) {
	var page migration.Page
	err := o.read(ctx, func(c conn) (err error) {
		page, err = o.readTasks(ctx, c, namespace, o.named(migration.TasksTable, namespace, names))
		return err
	})
	return page.Tasks, err
}

// named selects the name and the data of tasks or annexes.
func (o *oldTables) named(table, namespace string, names []string) query {
	return q(`SELECT name, data FROM ? WHERE namespace = ? AND name IN ?`, o.s.table(table), namespace, tuple(names))
}

func (o *oldTables) readTasks(ctx context.Context, c conn, namespace string, statement query) (page migration.Page, err error) {
	var name, data string
	var names []string
	err = c.each(ctx, statement, func() {
		names, page.Next = append(names, name), name
		page.Tasks = append(page.Tasks, migration.Task{Name: name, Data: data})
	}, &name, &data)
	if err != nil || names == nil || !o.hasAnnexes {
		return page, err
	}
	err = c.each(ctx, o.named(migration.AnnexesTable, namespace, names), func() { page.Tasks[slices.Index(names, name)].Annex = data }, &name, &data)
	return page, err
}

func (o *oldTables) readInstances(ctx context.Context, c conn, rows selection, limit int) (page migration.Page, err error) {
	const columns = "name, schedule, data, state, generation, phase, since, due, claim, claim_generation, claim_start, holder"
	var r migration.Instance
	var since, due, claim, generation, start sql.NullInt64
	var holder sql.NullString
	err = c.each(ctx, o.s.first(columns, rows, limit), func() {
		r.Since, r.Due = instant(since), instant(due)
		r.Claim = migration.Claim{ID: claim.Int64, Generation: generation.Int64, Holder: holder.String, Start: instant(start)}
		page.Instances, page.Next = append(page.Instances, r), r.Key
	}, &r.Key, &r.Schedule, &r.Data, &r.State, &r.Generation, &r.Phase, &since, &due, &claim, &generation, &start, &holder)
	return page, err
}

func (o *oldTables) readEntries(ctx context.Context, c conn, part migration.Part, from string, limit int) (page migration.Page, _ error) {
	scheduled, err := strconv.ParseInt(from, 10, 64)
	if err != nil {
		scheduled = math.MinInt64 // This is the first page.
	}
	e := migration.Entry{Name: part.Name}
	var recorded int64
	err = c.each(ctx, o.s.first("scheduled, id, recorded, outcome, data", inPart(part, q(`scheduled >= ?`, scheduled)), limit), func() {
		e.Scheduled, e.Recorded = time.UnixMicro(scheduled), time.UnixMicro(recorded)
		page.Entries, page.Next = append(page.Entries, e), strconv.FormatInt(scheduled, 10)
	}, &scheduled, &e.Serial, &recorded, &e.Outcome, &e.Data)
	return page, err
}

var errPageTaken = errors.New("another process has moved some of the page")

func (o *oldTables) Move(ctx context.Context, part migration.Part, page migration.Page, converted migration.Converted) (bool, error) {
	err := o.s.use(ctx, access{writes: true, atomic: true}, func(c conn) error {
		if err := o.remove(ctx, c, part, page); err != nil {
			return err
		}
		return o.insert(ctx, c, part.Namespace, converted)
	})
	// On SQLite a rival that keeps winning the write lock is doing this very work.
	if errors.Is(err, errPageTaken) || isLocked(err) {
		return false, nil
	}
	return err == nil, err
}

// remove comes first in a move, so that its locks keep rivals out.
func (o *oldTables) remove(ctx context.Context, c conn, part migration.Part, page migration.Page) error {
	c.ascii = false
	rows := inPart(part, rangeOf(page))
	removed, err := c.count(ctx, q(`DELETE FROM ? WHERE ?`, o.s.table(rows.index.table), rows.condition("")))
	switch {
	case err != nil:
		return err
	case removed != int64(page.Len()):
		return errPageTaken
	case part.Kind == migration.Tasks && o.hasAnnexes:
		return c.exec(ctx, q(`DELETE FROM ? WHERE ?`, o.s.table(migration.AnnexesTable), rows.condition("")))
	}
	return nil
}

// rangeOf is the condition that a row of the page's part is in the page.
func rangeOf(page migration.Page) query {
	switch {
	case len(page.Tasks) > 0:
		return q(`name BETWEEN ? AND ?`, page.Tasks[0].Name, page.Next)
	case len(page.Instances) > 0:
		return q(`name BETWEEN ? AND ?`, page.Instances[0].Key, page.Next)
	}
	first, last := page.Entries[0], page.Entries[len(page.Entries)-1]
	end := last.Scheduled.UnixMicro()
	return q(`scheduled BETWEEN ? AND ? AND (scheduled < ? OR id <= ?)`, first.Scheduled.UnixMicro(), end, end, last.Serial)
}

func (o *oldTables) insert(ctx context.Context, c conn, namespace string, converted migration.Converted) error {
	swaps := mapped(converted.Rows, func(row store.Row) store.Swap { return store.Swap{Row: row} })
	for batch := range batches(swaps, o.s.chunk(), sizeOfSwap) {
		statement := insert(o.s.table(schedulesTable), writtenColumns, namespace, mapped(batch, writtenValues))
		if err := c.exec(ctx, q(`? ?`, statement, o.s.ifAbsent(schedulesTable))); err != nil {
			return err
		}
	}
	return insertEntries(ctx, c, o.s, namespace, mapped(converted.Entries, func(e migration.Entry) store.Swap {
		return store.Swap{Row: store.Row{ID: store.ID{Name: e.Name}}, Entries: []store.Entry{e.Entry}}
	}))
}
