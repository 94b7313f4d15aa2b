package trigger

import (
	"errors"
	"strings"
	"time"
)

// AfterTask stands in place of a schedule: the task runs once for each occurrence of the named
// task that succeeds, with that occurrence's logical time. Both must be on one scheduler.
func AfterTask(name string) (Trigger, error) {
	if name = strings.TrimSpace(name); name == "" {
		return nil, errors.New("trigger: after a task with no name: give the name of the task to follow")
	}
	return afterTask(name), nil
}

type afterTask string

// Next has no time to give, since the scheduler brings the occurrences.
func (afterTask) Next(Context) (time.Time, bool) { return time.Time{}, false }
