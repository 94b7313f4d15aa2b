package cluster

import (
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// This file keeps the middle of a follower's long inbox in rows of its own. Each such page is written once
// and removed once, and both times together with the follower's row.

// turnPages goes on until the follower's row has neither too many notices nor too few.
func (t *task) turnPages() error {
	for t.lastErrands().pageable {
		if err := t.turnPage(); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) turnPage() error {
	row, err := t.follow()
	if err != nil {
		return err
	}
	e, err := t.open(row)
	if err != nil {
		return err
	}
	if !e.Pageable() {
		t.entry.observe(row, e)
		return nil
	}
	page, err := e.turnPage()
	if err != nil {
		return err
	}
	swap := e.swap()
	swap.Version = t.s.link.Random.Version()
	applied, err := t.s.link.SwapPairs(t.s.lifetime, [][2]store.Swap{{swap, page}})
	if err != nil {
		return err
	}
	if applied == 0 {
		return link.ErrLocked
	}
	t.entry.observe(t.s.link.CopyOf(swap.Row), e)
	t.session.poller.expect(swap.Queue, swap.Due)
	t.tell(stored.Events(&e.Step)...)
	return nil
}

// turnPage takes one page into the state or out of it, and gives the swap for the page's own row.
func (e *edit) turnPage() (store.Swap, error) {
	l, inbox := e.task.s.link, &e.Batch().Inbox
	lane := &inbox[0]
	if !lane.NeedsPage() && !lane.HasFullPage() {
		lane = &inbox[1]
	}
	if !lane.NeedsPage() {
		number, runs := lane.PageOut(e.row.Name, l.Random.Version()/2)
		page := store.Swap{Row: stored.Page(stored.PageID(lane.Pages, number), runs)}
		page.Version = l.Random.Version()
		return page, nil
	}
	row, err := l.Load(stored.PageID(lane.Pages, lane.Pages.First))
	if err != nil {
		return store.Swap{}, err
	}
	if row.Version == 0 {
		// Either another replica has just taken it in, or it is lost. An empty page in its place is read as lost.
		page := store.Swap{Row: stored.Page(row.ID, nil)}
		page.Version = l.Random.Version()
		return page, nil
	}
	e.Refill(lane, stored.NoticesIn(row.Row))
	return l.Removal(row), nil
}

// readAllPages brings every page into a state that was decoded from that row, and leaves the store as it is.
func (t *task) readAllPages(row link.Copy, state *plan.State) error {
	missing := false
	for i := 0; state.Batch() != nil && i < len(state.Batch().Inbox); i++ {
		lane := &state.Batch().Inbox[i]
		ids := make([]store.ID, lane.Pages.Count)
		for n := range ids {
			ids[n] = stored.PageID(lane.Pages, lane.Pages.First+int64(n))
		}
		if len(ids) == 0 {
			continue
		}
		pages, err := t.s.link.LoadAll(t.s.lifetime, ids)
		if err != nil {
			return err
		}
		for _, page := range pages {
			missing = missing || page.Version == 0
			lane.PageIn(stored.NoticesIn(page.Row))
		}
	}
	if !missing {
		return nil
	}
	latest, err := t.follow()
	if err == nil && latest.Version != row.Version {
		return link.ErrLocked // The page may have been taken in since the row was read.
	}
	return err
}
