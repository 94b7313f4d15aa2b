package saved

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
)

// rowsAtOnce bounds a read of rows that may each have a checkpoint.
const rowsAtOnce = 250

// Remove takes away the rows of a work that is over, but for a completion. What it fails to remove is left to [Tidy].
func Remove(l *link.Link, ref Ref, evenIfCompleted bool) {
	for _, id := range []store.ID{ref.ID(), ref.ReportID()} {
		row, err := l.Load(id)
		if err == nil && row.Version != 0 && (evenIfCompleted || decode(row.Row).Completed == 0) {
			_, _ = l.Swap(l.Removal(row), 0)
		}
	}
}

// Tidy removes the rows that are due and no longer needed, and has the others wait again. It stops when a rival is doing the same.
func Tidy(ctx context.Context, l *link.Link) error {
	query := store.QueueQuery{Queue: Queue, Until: stored.Micros(l.Clock.Now()), Limit: rowsAtOnce}
	for {
		rows, err := l.Queued(ctx, query)
		if err != nil || len(rows) == 0 {
			return err
		}
		needed, over, err := sortOut(ctx, l, rows)
		if err != nil {
			return err
		}
		var writes sync.WaitGroup
		kept := make([]bool, len(needed))
		for i := range needed {
			writes.Go(func() { kept[i], _ = l.Swap(needed[i], 0) }) // Otherwise it comes up again.
		}
		writes.Wait()
		left, err := l.Remove(over)
		if err != nil || len(rows) < query.Limit || len(left) == len(over) && !slices.Contains(kept, true) {
			return err
		}
	}
}

// Erase removes at once all that is no longer needed of the keys with that prefix, under any of the names.
func Erase(ctx context.Context, l *link.Link, names []string, prefix string) error {
	from := keysFrom(prefix)
	for query := (store.ListQuery{From: from, Limit: rowsAtOnce}); ; {
		rows, err := l.List(ctx, query)
		rows = slices.DeleteFunc(rows, func(row link.Copy) bool { return !strings.HasPrefix(row.Key, from) })
		if len(rows) == 0 {
			return err
		}
		last := len(rows) < query.Limit
		query.From = instance.After(rows[len(rows)-1].Key)
		rows = slices.DeleteFunc(rows, func(row link.Copy) bool {
			owner := decode(row.Row).Owner
			return !slices.Contains(names, owner.Name) || !strings.HasPrefix(owner.Key, prefix)
		})
		_, over, err := sortOut(ctx, l, rows)
		if err == nil {
			_, err = l.Remove(over) // One that has changed or is locked is an attempt's, and is left to Tidy.
		}
		if err != nil || last {
			return err
		}
	}
}

// sortOut asks the owners of the rows. It gives the writes that keep those which they need, and the other rows.
func sortOut(ctx context.Context, l *link.Link, rows []link.Copy) (needed []store.Swap, over []link.Copy, _ error) {
	decoded := make([]Row, len(rows))
	owners := map[store.ID]owner{}
	for i, row := range rows {
		decoded[i] = decode(row.Row)
		owners[decoded[i].Owner] = owner{name: decoded[i].Owner.Name}
	}
	if err := findOwners(ctx, l, owners); err != nil {
		return nil, nil, err
	}
	for i, row := range decoded {
		o := owners[row.Owner]
		row.Ref = row.Under(o.name)
		if o.unknown || o.state != nil && o.state.Plan.Needs(row.Work) {
			needed = append(needed, row.swapKeepingData(l, rows[i].ID))
		} else {
			over = append(over, rows[i])
		}
	}
	return needed, over, nil
}

// An owner is a task or an instance, as it was found.
type owner struct {
	name string
	// state is nil if it has no row.
	state *stored.State
	// unknown is set if its row cannot be read or reached.
	unknown bool
}

// findOwners fills them in, and follows the stubs of those that were renamed.
func findOwners(ctx context.Context, l *link.Link, owners map[store.ID]owner) error {
	const mostRenames = 8
	var sought []store.ID
	for id := range owners {
		if id.Name != "" { // Otherwise the row that names it is damaged.
			sought = append(sought, id)
		}
	}
	for round := 0; len(sought) > 0 && round < mostRenames; round++ {
		ids := make([]store.ID, len(sought))
		for i, id := range sought {
			ids[i] = store.ID{Name: owners[id].name, Key: id.Key}
		}
		rows, err := l.LoadAll(ctx, ids)
		if err != nil {
			return err
		}
		var moved []store.ID
		for i, row := range rows {
			owners[sought[i]] = ownerIn(row.Row)
			if stored.MovedTo(row.Row) != "" {
				moved = append(moved, sought[i])
			}
		}
		sought = moved
	}
	return nil
}

func ownerIn(row store.Row) owner {
	if to := stored.MovedTo(row); to != "" {
		return owner{name: to, unknown: true}
	}
	if row.Version == 0 {
		return owner{name: row.Name}
	}
	state, err := stored.Decode(row.State)
	if err != nil {
		return owner{name: row.Name, unknown: true}
	}
	state.SpellOutClaim(row)
	return owner{name: row.Name, state: state}
}
