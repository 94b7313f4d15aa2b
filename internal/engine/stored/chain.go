package stored

import (
	"net/url"
	"strings"
)

// A task's shards and followers are marked after its schedule's kind, as in
// "cron#follower=post&shards=". The first release would run such a task whole, or tell no
// follower, and so must pass over it. They are no part of when it runs.

// Plain gives the schedule without those marks.
func (s Schedule) Plain() Schedule {
	s.Kind, _, _ = strings.Cut(s.Kind, "#")
	return s
}

// MarkedLike gives the schedule with the marks of another.
func (s Schedule) MarkedLike(other Schedule) Schedule { return s.marked(other.marks()) }

// Followers names the tasks that follow it.
func (s Schedule) Followers() []string { return s.marks()["follower"] }

func (s Schedule) sharded() bool { return s.marks().Has("shards") }

func (s Schedule) marks() url.Values {
	_, text, marked := strings.Cut(s.Kind, "#")
	if !marked {
		return nil
	}
	marks, _ := url.ParseQuery(text) // what it cannot read, it leaves out
	return marks
}

func (s Schedule) marked(marks url.Values) Schedule {
	s = s.Plain()
	if text := marks.Encode(); text != "" {
		s.Kind += "#" + text
	}
	return s
}

// marksOf leaves the number of shards out: like any policy, that is up to the replica which
// begins the occurrence.
func marksOf(shards int, followers []string) url.Values {
	marks := url.Values{"follower": followers}
	if shards > 0 {
		marks.Set("shards", "")
	}
	return marks
}
