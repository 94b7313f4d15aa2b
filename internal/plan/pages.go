package plan

import (
	"errors"
	"slices"
)

// This file moves the middle of a long [Lane] out of the state, and back.

const (
	// pageRuns is how many runs of notices make a page.
	pageRuns = 32
	// lowHead is the length at which a head is filled, so that the task need not wait for that.
	lowHead = 2
)

// Pages are the numbered pages of a lane. Name says where the scheduler keeps them.
type Pages struct {
	Name  string
	First int64
	Count int
	// Since is the time of the last occurrence before them.
	Since Time
}

// HasFullPage reports that [Lane.PageOut] has a page to give.
func (l *Lane) HasFullPage() bool {
	return len(l.Tail) >= pageRuns || l.Pages.Count == 0 && len(l.Head) >= 2*pageRuns
}

// PageOut removes a page, for the scheduler to keep under that number. A lane that has no pages yet
// begins them with that name and number.
func (l *Lane) PageOut(name string, first int64) (number int64, page []NoticeRun) {
	if l.Pages.Count == 0 {
		l.Head, l.Tail = slices.Clip(l.Head[:pageRuns]), l.Head[pageRuns:]
		l.Pages = Pages{Name: name, First: first, Since: l.Head[pageRuns-1].Scheduled}
	}
	number, page = l.Pages.First+int64(l.Pages.Count), l.Tail[:pageRuns]
	l.Tail = l.Tail[pageRuns:]
	l.Pages.Count++
	return number, page
}

// NeedsPage reports that the first of the pages should be brought back.
func (l *Lane) NeedsPage() bool { return l.Pages.Count > 0 && len(l.Head) <= lowHead }

// PageIn brings the first of the pages back. An empty one stands for a page that is lost.
func (l *Lane) PageIn(page []NoticeRun) {
	l.Head = append(l.Head, page...)
	l.Pages.First++
	l.Pages.Count--
	if len(page) > 0 {
		l.Pages.Since = page[len(page)-1].Scheduled
	}
	if l.Pages.Count > 0 {
		return
	}
	l.Head, l.Tail, l.Pages = append(l.Head, l.Tail...), nil, Pages{}
	l.Count = len(l.Head)
	for i := range l.Head {
		l.Count += l.Head[i].More
	}
}

// Refill is [Lane.PageIn] for a lane of the step's own inbox.
func (s *Step) Refill(l *Lane, page []NoticeRun) {
	if len(page) == 0 {
		s.fail(errors.New("some of the occurrences that waited for it are gone from the store; backfill the task that it follows"))
	}
	l.PageIn(page)
	l.rewind(s.Now)
	s.batch().ErrandsAt = 0
	s.dropOverflow()
}

// Pageable reports a lane that has a page to give or needs one.
func (s *State) Pageable() bool {
	b := s.Batch()
	return b != nil && slices.ContainsFunc(b.Inbox[:], func(l Lane) bool { return l.HasFullPage() || l.NeedsPage() })
}
