package cluster

import (
	"math/rand/v2"
	"slices"
	"time"
)

// This file divides the due rows among the replicas, so that they do not fight over them. A
// row is in the share of the member at its version's remainder, so whoever writes a row also
// picks who wakes for it next. Shares only save work: any replica may claim any row.

func newVersion() int64 { return 1<<32 + rand.Int64N(1<<61) }

// share gives this replica's.
func (m *members) share() Share {
	index, _ := slices.BinarySearch(m.ids, m.self)
	return Share{Index: int64(index), Of: max(int64(len(m.ids)), 1)}
}

func (s Share) has(row Row) bool { return row.Version%s.Of == s.Index }

// versionFor gives a version for the row next, which replaces old and has that state.
func (t *task) versionFor(old, next Row, st *state) int64 {
	members, version := t.session.members(), newVersion()
	own := members.share()
	if own.Of == 1 {
		return version
	}
	// Another replica hears of the row only at its next poll.
	pollEvery := t.s.client.timing.PollEvery()
	soon := !next.Due.IsZero() && t.s.client.clock.until(next.Due) < pollEvery+pollEvery/4
	index := own.Index
	switch running := st.plan.Active() > 0; {
	case soon && !running && next.Due.Equal(old.Due) && !hasAnnex(next):
		index = old.Version % own.Of
	case soon && !running && t.live() && !t.session.poller.behind.Load():
	default:
		// If this replica dies in the run, another must be there when the lease ends.
		index = members.pick(st.variants[len(st.variants)-1].Members, running || !t.live())
	}
	return version - version%own.Of + index
}

// pick gives the share of one of the candidates at random, or of any member if none is left.
func (m *members) pick(candidates []int64, notSelf bool) int64 {
	for _, i := range rand.Perm(len(candidates)) {
		if index, present := slices.BinarySearch(m.ids, candidates[i]); present && (!notSelf || candidates[i] != m.self) {
			return int64(index)
		}
	}
	return rand.Int64N(int64(len(m.ids)))
}

// expect has the poller wake for a row that this replica has just written, if that is its to claim.
func (n *session) expect(row Row) {
	if _, shared := n.s.client.store.(ShareStore); row.Due.IsZero() || shared && !n.members().share().has(row) {
		return
	}
	n.s.mu.Lock()
	defer n.s.mu.Unlock()
	n.poller.pollIn(n.s.client.clock.until(row.Due))
}

// helpBefore gives the time by which another share's row must have been due for this replica
// to claim it: its own replica is then full or gone. A replica that is behind itself helps only
// those that are well behind it.
func (p *poller) helpBefore() time.Time {
	pollEvery := p.s.client.timing.PollEvery()
	if p.behind.Load() && !p.reached.IsZero() {
		return p.reached.Add(-pollEvery)
	}
	return p.s.client.clock.now().Add(-p.helpAfter()).In(nil)
}

// helpAfter is how long a due row is left to the replica whose share it is in.
func (p *poller) helpAfter() time.Duration { return p.s.client.timing.PollEvery() / 4 }

// ownFirst is the stand-in for shares on a store that has none, whose poll gives all the rows.
func ownFirst(rows []copyOfRow, own Share) []copyOfRow {
	others := slices.DeleteFunc(slices.Clone(rows), func(row copyOfRow) bool { return own.has(row.Row) })
	return append(slices.DeleteFunc(rows, func(row copyOfRow) bool { return !own.has(row.Row) }), others...)
}
