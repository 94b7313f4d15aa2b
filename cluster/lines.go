package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file lets the groups of a method take turns. An instance that is due waits in its method's line
// queue under its group, so the store can name the groups that have work, however many others are idle.
// It goes there when it is written or, if it comes due in a backlog, by lineUp.

// groupsPerListing is how many are learnt of with one call.
const groupsPerListing = link.MaxRows

// A line is what the poller knows of one group's due instances, or of all those of a method without groups.
type line struct {
	group  string
	ticket ticket
	// from is as in a queue.
	from time.Time
	// served is set once it has had a turn.
	served bool
}

// lines are a method's. They are guarded by the scheduler's lock.
type lines struct {
	whole   line
	byGroup map[string]*line
	// turns has those that wait for no limit, the next first. A claim has the others.
	turns []*line
	// unserved counts those that have had no turn yet.
	unserved int
	// after is where the next listing begins, and is empty unless the last was full.
	after    string
	listedAt time.Time
	// betweenListings is the least time from that to the next, unless there is nothing else to do.
	betweenListings time.Duration
}

func (t *task) initLines() {
	t.method.byGroup = map[string]*line{}
	t.initLine(&t.method.whole)
}

func (t *task) initLine(l *line) *line {
	l.ticket.Work, l.ticket.Party = limited{task: t, line: l}, t.name
	return l
}

// grouped reports a method whose groups take turns. The lock is held.
func (t *task) grouped() bool { return t.method != nil && t.definition.Instances.GroupBy != "" }

// placeInLine moves a row that is due under its group.
func (e *edit) placeInLine(row *store.Row) {
	if row.Key == "" || e.definition.Instances.GroupBy == "" || row.Queue != stored.WaitingQueue(row.Name) {
		return
	}
	if now := max(e.Now, e.task.s.link.Clock.Latest()); !row.Due.After(stored.Micros(now)) {
		row.Queue, row.Group = stored.LineQueue(row.Name), e.definition.Instances.GroupOf(cmp.Or(e.data, e.row.Data))
	}
}

// linesUp reports a queue whose due rows must not be claimed in their order, since other groups may wait
// behind them. The lock is held.
func (q *queue) linesUp() bool {
	t := q.method
	return q.kind == waitingQueue && t.grouped() && !t.method.shared.Paused() && (q.backlog || len(t.method.byGroup) > 0)
}

// lineUp moves the first due rows of a method's waiting queue under their groups.
func (p *poller) lineUp(ctx context.Context, q *queue) error {
	s, t := p.s, q.method
	s.mu.Lock()
	method := t.definition.Instances
	q.first = time.Time{}
	p.sendToBack(q)
	s.mu.Unlock()
	query := store.QueueQuery{Queue: q.name, Until: s.link.Clock.Now().In(nil).Truncate(time.Microsecond), Limit: link.MaxRows}
	rows, err := s.link.Queued(ctx, query)
	if err != nil {
		return err
	}
	swaps := make([]store.Swap, len(rows))
	for i, row := range rows {
		swap := store.Swap{Row: row.Row, Replaces: row.Version, KeepData: true}
		swap.Version, swap.Queue, swap.Group, swap.Data = s.link.Random.Version(), stored.LineQueue(t.name), method.GroupOf(row.Data), ""
		swaps[i] = swap
	}
	written, err := s.link.SwapAll(swaps)
	if err != nil {
		return err
	}
	moved := slices.Contains(written, true)
	if moved {
		p.expect(stored.LineQueue(t.name), rows[0].Due)
	}
	first := []time.Time{query.Until}
	if len(rows) < query.Limit || !moved {
		if first, err = s.link.Peek(ctx, []string{q.name}); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q.backlog = len(rows) == query.Limit
	if moved || first[0].After(query.Until) { // Rows that are locked, or that a rival is moving, can wait for the next peek.
		q.note(first[0])
	}
	return nil
}

// listGroups learns which groups have work, if that may have changed. While known ones keep the workers
// busy, it looks twice a second. A sign of new work brings that forward, to four times at most.
func (p *poller) listGroups(ctx context.Context, q *queue) error {
	s, t := p.s, q.method
	m := &t.method.lines
	s.mu.Lock()
	if q.kind != lineQueue || !t.grouped() {
		s.mu.Unlock()
		return nil
	}
	age := time.Since(m.listedAt)
	wanted := !q.listed || m.after != "" || age >= s.link.Timing.PollEvery()/2
	busy := len(m.turns) > 0 && age < m.betweenListings
	q.listed = q.listed || !busy
	if !wanted || busy || m.unserved >= groupsPerListing/2 {
		s.mu.Unlock()
		return nil
	}
	query := store.GroupQuery{Queue: q.name, After: m.after, Limit: groupsPerListing}
	s.mu.Unlock()

	asked := time.Now()
	groups, err := s.link.Groups(ctx, query)
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	m.listedAt, m.after = time.Now(), ""
	m.betweenListings = min(10*time.Since(asked), s.link.Timing.RetryEvery())
	if len(groups) == query.Limit {
		m.after = groups[len(groups)-1]
	} else if query.After == "" {
		p.forgetLines(t, func(l *line) bool {
			_, listed := slices.BinarySearch(groups, l.group)
			return !listed
		})
	}
	t.addLines(groups)
	return nil
}

// addLines puts the groups that are new ahead of those that have had a turn. Each replica has them
// in an order of its own. The lock is held.
func (t *task) addLines(groups []string) {
	m := &t.method.lines
	var added []*line
	for _, group := range groups {
		if m.byGroup[group] == nil {
			m.byGroup[group] = t.initLine(&line{group: group})
			added = append(added, m.byGroup[group])
		}
	}
	if len(added) == 0 {
		return
	}
	m.unserved += len(added)
	cut := int(t.s.link.Random.Uint64() % uint64(len(added)))
	at := slices.IndexFunc(m.turns, func(l *line) bool { return l.served })
	if at < 0 {
		at = len(m.turns)
	}
	m.turns = slices.Concat(m.turns[:at], added[cut:], added[:cut], m.turns[at:])
}

// forgetLines follows the news that the chosen groups have no work. The lock is held.
func (p *poller) forgetLines(t *task, chosen func(*line) bool) {
	m := &t.method.lines
	m.turns = slices.DeleteFunc(m.turns, chosen)
	var gone []*line
	for _, l := range m.byGroup {
		if chosen(l) {
			gone = append(gone, l)
		}
	}
	for _, l := range gone {
		p.forgetLine(l)
	}
}

// refreshLines follows a peek at a method's line queue. The lock is held.
func (p *poller) refreshLines(q *queue) {
	for _, l := range q.method.method.turns {
		l.from = time.Time{} // A row may have come that was due before it.
	}
	if q.first.IsZero() {
		p.forgetLines(q.method, func(*line) bool { return true })
	}
}

// forgetLine takes one that is not in its method's turns.
func (p *poller) forgetLine(l *line) {
	m := &l.ticket.Work.task.method.lines
	p.limits.Leave(&l.ticket)
	m.noteServed(l)
	delete(m.byGroup, l.group)
}

func (m *lines) noteServed(l *line) {
	if !l.served {
		l.served = true
		m.unserved--
	}
}

// wakeLine gives a line whose limit may have room the next turn. The lock is held.
func (p *poller) wakeLine(l *line) {
	t := l.ticket.Work.task
	m := &t.method.lines
	if l == &m.whole {
		return // Its queues have stayed due.
	}
	at := slices.IndexFunc(m.turns, func(other *line) bool { return !other.ticket.Refused() })
	if at < 0 {
		at = len(m.turns)
	}
	m.turns = slices.Insert(m.turns, at, l)
	if q := p.queues[stored.LineQueue(t.name)]; q != nil {
		q.note(p.s.link.Clock.Now().In(nil))
	}
}
