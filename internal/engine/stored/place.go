package stored

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/plan"
)

// This file says in which queue a row waits, which is part of the format.

// MemberQueue has the declared tasks that a member of the roster wakes for.
func MemberQueue(member int64) string { return "tasks:" + strconv.FormatInt(member, 36) }

// NobodysQueue has the declared tasks that no member has. No member has its id, so it counts as one's that has left.
func NobodysQueue() string { return MemberQueue(0) }

// MemberOf gives the member whose queue that is, if it is one's.
func MemberOf(queue string) (member int64, ok bool) {
	text, ok := strings.CutPrefix(queue, "tasks:")
	member, err := strconv.ParseInt(text, 36, 64)
	return member, ok && err == nil
}

// WaitingQueue has the instances of a method that wait for their schedules.
func WaitingQueue(method string) string { return "waiting:" + method }

// LineQueue has those that are due, under their groups, if the method has any.
func LineQueue(method string) string { return "line:" + method }

// UrgentQueue has those whose work is due even while the method is paused.
func UrgentQueue(method string) string { return "urgent:" + method }

// RefusedQueue has those that are due, and whose data some replica cannot decode. It is read and not claimed
// from, so that each replica can pass over the ones that it has tried.
func RefusedQueue(method string) string { return "refused:" + method }

// FailedQueue has those that have ended without a success, and are due for removal.
func FailedQueue(method string) string { return "failed:" + method }

// PausedQueue has those that wait for no time. It is never claimed from, and only lets them be found.
func PausedQueue(method string) string { return "paused:" + method }

// LedgerQueue has the ledger of each limit, which is due when it may be removed.
const LedgerQueue = "ledgers"

// never is the time of the rows in a [PausedQueue], in microseconds.
const never = 1 << 53

// MethodQueues lists all that a method's instances wait in.
func MethodQueues(method string) []string {
	return append(WorkQueues(method), FailedQueue(method), PausedQueue(method))
}

// WorkQueues lists those of them whose rows are due for a run.
func WorkQueues(method string) []string {
	return []string{UrgentQueue(method), RefusedQueue(method), LineQueue(method), WaitingQueue(method)}
}

// MethodOf gives the method whose queue that is, if it is one's.
func MethodOf(queue string) (method string, ok bool) {
	_, method, _ = strings.Cut(queue, ":")
	return method, slices.Contains(MethodQueues(method), queue)
}

// Place sets where and until when a row waits, and its marks, after a step on its state. It gives a
// declared task no queue, unless that is [store.Running]: the writer picks the member. It reports
// false for an instance that is over, and is to be removed.
func Place(row *store.Row, s *plan.Step) (keep bool) {
	due := s.Due(false)
	row.Queue, row.Failed, row.OwedSince = "", false, time.Time{}
	if row.Key != "" {
		standing := s.Conclude()
		if standing.Remove {
			return false
		}
		due, row.Failed, row.OwedSince = standing.Due, standing.Failed, Micros(standing.OwedSince)
		switch {
		case standing.Ended:
			row.Queue = FailedQueue(row.Name)
		case standing.Urgent:
			row.Queue = UrgentQueue(row.Name)
		default:
			row.Queue = WaitingQueue(row.Name)
		}
	}
	due = plan.Earliest(due, s.ErrandDue())
	// Someone must look at a lease when it may have ended, even if other work is due before that.
	for i := range s.Turns {
		if c := &s.Turns[i].Claim; c.ID != 0 && c.Expires == 0 && (due == 0 || c.Until <= max(due, s.Now)) {
			row.Queue, due = store.Running, c.Until
		}
	}
	row.Due = Micros(due)
	if row.Key != "" && due == 0 {
		row.Queue, row.Due = PausedQueue(row.Name), time.UnixMicro(never)
	}
	return true
}

// Micros rounds up, so that a row is never due before its work is.
func Micros(t plan.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.In(nil).Add(time.Microsecond - 1).Truncate(time.Microsecond)
}
