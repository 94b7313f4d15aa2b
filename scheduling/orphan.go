package scheduling

import (
	"encoding/json"
	"errors"
	"time"
)

var (
	// ErrOrphaned is wrapped by what the error handler hears of an [Orphan] that is overdue.
	ErrOrphaned = errors.New("no live replica has it")
	// ErrInUse is the error for forgetting a name that a live replica has.
	ErrInUse = errors.New("the name is in use")
)

// An Orphan is stored work that no live replica has, most often because its task or method was
// renamed or removed. Nothing runs it until one has the name again, or lists it in [Task.Formerly].
type Orphan struct {
	// Name is the one that it is stored under. Scheduler is set by the registrar, and is empty for the default.
	Name, Scheduler string
	// Next is when its earliest work is or was due, or zero if it has none.
	Next time.Time
	// Overdue is how long that has waited. It is zero for a method that is paused.
	Overdue time.Duration
	// Instances lists and deletes those of a method. It is nil for a task.
	Instances *Instances[json.RawMessage]
}
