package migration

import (
	"context"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// A Source is a store that has rows of format 1. Other processes may be migrating it too.
type Source interface {
	// Now reads the store's clock.
	Now(ctx context.Context) (time.Time, error)
	// Parts gives at least those that have rows, in any order.
	Parts(ctx context.Context) ([]Part, error)
	// Load gives those of the named rows among a namespace's tasks that are left.
	Load(ctx context.Context, namespace string, names []string) ([]Task, error)
	// Fence readies the store for rows of format 2, and makes every later claim and write of a
	// process of format 1 fail. It may be repeated.
	Fence(ctx context.Context) error
	// Read gives about limit rows of a part, from the Next of an earlier page or from nothing.
	Read(ctx context.Context, part Part, from string, limit int) (Page, error)
	// Move removes a page's rows and writes what they have become, all or nothing. It passes over a row
	// or an entry that exists. It reports false if someone else has taken any of the page.
	Move(ctx context.Context, part Part, page Page, converted Converted) (moved bool, err error)
}

// A Part is rows of one kind that are read together.
type Part struct {
	Kind      Kind
	Namespace string
	// Name is the method of instances. A source may also divide the history by name.
	Name string
}

// A Kind is what a part has. Parts are moved in the order of their kinds, since the tasks include
// the roster and the rows of methods, which are needed until the end.
type Kind int

// The kinds.
const (
	Instances Kind = iota
	History
	Tasks
)

// A Page has rows of its part's kind.
type Page struct {
	Instances []Instance
	Entries   []Entry
	Tasks     []Task
	// Next is where the following page begins, unless this is the Last.
	Next string
	Last bool
}

// Len counts the page's rows.
func (p Page) Len() int { return len(p.Instances) + len(p.Entries) + len(p.Tasks) }

// Converted is a page in format 2.
type Converted struct {
	Rows    []store.Row
	Entries []Entry
}

// A Task is a row among a namespace's tasks, which may also be the roster or the row of a method.
type Task struct{ Name, Data, Annex string }

// An Instance is the row of one.
type Instance struct {
	Key string
	// Schedule is empty if the instance was deleted while it was claimed.
	Schedule, Data, State string
	// Generation identifies the Put that began the schedule, and Since is its time.
	Generation int64
	Since      time.Time
	Phase      int
	// Due is the end of the claim's first lease, if the row is claimed.
	Due   time.Time
	Claim Claim
}

// A Claim is what the latest claim noted in an instance's row.
type Claim struct {
	ID, Generation int64
	Holder         string
	Start          time.Time
}

// An Entry is a record of the long history, whose text is the same in both formats.
type Entry struct {
	Name string
	store.Entry
}
