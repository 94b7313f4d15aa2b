package migration

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/plan"
)

const (
	// A part's pages grow from firstPageRows to mostPageRows, unless they would take more than pageBytes.
	firstPageRows = 16
	mostPageRows  = 1000
	pageBytes     = 4 << 20

	// yieldTime is how long a process that has lost a page leaves the work to the one that won it.
	yieldTime = 500 * time.Millisecond
	logEvery  = 5 * time.Second
)

// Run migrates all that is left of format 1 in the source. It logs to slog's default logger.
func Run(ctx context.Context, source Source) error {
	if err := run(ctx, source); err != nil {
		return fmt.Errorf("migrating to format 2: %w", err)
	}
	return nil
}

func run(ctx context.Context, source Source) error {
	parts, err := source.Parts(ctx)
	if err != nil {
		return err
	}
	if err := awaitDeaths(ctx, source, parts); err != nil {
		return err
	}
	if err := source.Fence(ctx); err != nil {
		return err
	}
	// A process that only puts is on no roster, and may have added a part meanwhile.
	parts, err = source.Parts(ctx)
	if err != nil || len(parts) == 0 {
		return err
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Kind, b.Kind) })

	slog.InfoContext(ctx, "springtime is migrating its store to format 2")
	m := &migration{source: source, began: time.Now(), logged: time.Now()}
	for _, part := range parts {
		if err := m.movePart(ctx, part); err != nil {
			return fmt.Errorf("namespace %q, after %d rows; the next start carries on from there: %w", part.Namespace, m.moved, err)
		}
	}
	slog.InfoContext(ctx, "springtime has migrated its store to format 2", "moved", m.moved, "took", time.Since(m.began).Round(time.Millisecond))
	return nil
}

type migration struct {
	source        Source
	began, logged time.Time
	// moved counts the rows that this process has moved.
	moved int
}

func (m *migration) movePart(ctx context.Context, part Part) error {
	from, limit := "", firstPageRows
	for {
		page, err := m.source.Read(ctx, part, from, limit)
		if err != nil {
			return err
		}
		moved, err := m.movePage(ctx, part, page)
		if err != nil {
			return err
		}
		if time.Since(m.logged) >= logEvery {
			m.logged = time.Now()
			slog.InfoContext(ctx, "springtime is still migrating its store", "moved", m.moved, "namespace", part.Namespace, "name", part.Name)
		}
		switch {
		case !moved:
			if !lease.Sleep(ctx, yieldTime, nil) {
				return context.Cause(ctx)
			}
		case page.Last:
			return nil
		default:
			from, limit = page.Next, min(4*limit, mostPageRows, page.rowsIn(pageBytes))
		}
	}
}

func (m *migration) movePage(ctx context.Context, part Part, page Page) (moved bool, _ error) {
	if page.Len() == 0 {
		return true, nil
	}
	c, err := m.converterFor(ctx, part, page)
	if err != nil {
		return false, err
	}
	moved, err = m.source.Move(ctx, part, page, c.convert(page))
	if !moved || err != nil {
		return false, err
	}
	m.moved += page.Len()
	for _, d := range c.damage {
		slog.ErrorContext(ctx, "springtime could not read a row of format 1", "namespace", part.Namespace, "name", d.Name, "key", d.Key, "error", d.err)
	}
	return true, nil
}

// converterFor reads what the conversion of a page needs besides the page.
func (m *migration) converterFor(ctx context.Context, part Part, page Page) (*converter, error) {
	now, err := m.source.Now(ctx)
	if err != nil {
		return nil, err
	}
	c := &converter{part: part, now: plan.TimeOf(now), related: map[string]Task{}}
	names := relatedNames(part, page)
	if len(names) == 0 {
		return c, nil
	}
	related, err := m.source.Load(ctx, part.Namespace, names)
	for _, row := range related {
		c.related[row.Name] = row
	}
	return c, err
}

// rowsIn gives how many rows like the page's fit in that many bytes, and at least one.
func (p Page) rowsIn(bytes int) int {
	size := 1
	for _, row := range p.Instances {
		size += len(row.Data) + len(row.State)
	}
	for _, row := range p.Tasks {
		size += len(row.Data) + len(row.Annex)
	}
	return max(bytes/(1+size/max(p.Len(), 1)), 1)
}
