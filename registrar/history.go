package registrar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

const (
	defaultHistoryPage = 100
	maxHistoryPage     = 1000
)

// SearchHistory gives a page of the task's records, latest logical time first. It reads the long
// history if the scheduler keeps one, and otherwise the few records that History gives.
func (r *ScheduledTaskRegistrar) SearchHistory(ctx context.Context, name string, query scheduling.HistoryQuery) (page scheduling.HistoryPage, err error) {
	query.Limit = cmp.Or(query.Limit, defaultHistoryPage)
	v, found := r.view(name)
	switch {
	case found && query.Key != "" && v.task.Instances == nil:
		return page, taskError(name, fmt.Errorf("history: it has no instances, so none has the key %.40q; leave the key out", query.Key))
	case query.Limit < 0 || query.Limit > maxHistoryPage:
		return page, taskError(name, fmt.Errorf("history: limit %d is outside 1-%d; read more in pages", query.Limit, maxHistoryPage))
	case !query.To.IsZero() && query.To.Before(query.From):
		return page, taskError(name, fmt.Errorf("history: the range from %v to %v is backwards; swap them", query.From, query.To))
	}
	err = controlAs(ctx, r, name, "keep a long history", func(s native.SharedController) error {
		page, err = s.SearchHistory(ctx, query)
		return err
	})
	if !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, ErrInactive) {
		return page, err
	}
	records, err := r.shortHistory(ctx, name, query.Key)
	if err != nil {
		return page, err
	}
	page, err = search(records, query)
	if err != nil {
		return page, taskError(name, err)
	}
	return page, nil
}

// shortHistory gives the few records that every scheduler keeps, of one instance unless key is empty.
func (r *ScheduledTaskRegistrar) shortHistory(ctx context.Context, name, key string) ([]scheduling.Record, error) {
	records, err := r.History(ctx, name)
	instances, ok := r.Instances(name)
	if err != nil || key == "" || !ok {
		return records, err
	}
	records = slices.DeleteFunc(records, func(r scheduling.Record) bool { return r.Key != key })
	// An instance keeps its own records while it exists, whereas others push them out of the method's.
	switch own, err := instances.History(ctx, key); {
	case err != nil && !errors.Is(err, scheduling.ErrNoInstance) && !errors.Is(err, ErrInactive):
		return nil, err
	case len(own) > len(records):
		return own, nil
	}
	return records, nil
}

// search answers a query from a short history. A page is named by the number of records before it.
func search(records []scheduling.Record, q scheduling.HistoryQuery) (page scheduling.HistoryPage, _ error) {
	start, err := strconv.Atoi(cmp.Or(q.Page, "0"))
	if err != nil || start < 0 {
		return page, native.PageError(q.Page)
	}
	records = slices.DeleteFunc(records, func(r scheduling.Record) bool {
		return r.Scheduled.Before(q.From) || !q.To.IsZero() && !r.Scheduled.Before(q.To) || q.Outcome != "" && r.Outcome != q.Outcome
	})
	slices.Reverse(records)
	slices.SortStableFunc(records, func(a, b scheduling.Record) int { return b.Scheduled.Compare(a.Scheduled) })
	page.Records = records[min(start, len(records)):]
	if len(page.Records) > q.Limit {
		page.Records, page.Next = page.Records[:q.Limit], strconv.Itoa(start+q.Limit)
	}
	return page, nil
}
