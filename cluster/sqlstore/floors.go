package sqlstore

import (
	"maps"
	"math"
	"sync"
	"time"
)

// While any transaction holds a snapshot, PostgreSQL keeps each row that has since left a queue in the
// queue's index, ahead of the live ones. Once that makes peeks slow, the queue gets a floor just
// before its head, and reads begin there. A row may still appear below the floor, as when a long
// transaction commits. This process's writes and any signals lower it at once, and a check in the
// background finds the rest.

const (
	noFloor = math.MinInt64
	// A queue gets a floor after slowPeeks in a row have each taken the server slowPeek.
	slowPeek, slowPeeks = 10 * time.Millisecond, 3
	// floorMargin is how far a floor stays before the head and the present, for rows on their way to a commit.
	floorMargin = 2 * time.Second
	// The time between two checks is restPerCheck times as long as one took, up to longestBetweenChecks.
	restPerCheck, longestBetweenChecks = 30, 30 * time.Second
)

type floors struct {
	mu sync.Mutex
	// byQueue has only the queues whose latest peek without a floor was slow.
	byQueue map[queueID]*floor
}

type queueID struct{ namespace, queue string }

type floor struct {
	slowPeeks int
	// at is zero until enough peeks were slow.
	at time.Time
	// loweredAt keeps a peek that has missed a write from raising the floor over it again.
	loweredAt time.Time
	checkAt   time.Time
}

// of gives a queue's floor in microseconds.
func (f *floors) of(namespace, queue string) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if one := f.byQueue[queueID{namespace, queue}]; one != nil && !one.at.IsZero() {
		return one.at.UnixMicro()
	}
	return noFloor
}

// lower takes in that a queue has a row with that time, or soon will.
func (f *floors) lower(namespace, queue string, due time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byQueue[queueID{namespace, queue}].lower(due)
}

func (one *floor) lower(due time.Time) {
	if one != nil && !due.IsZero() && due.Before(one.at) {
		one.at, one.loweredAt = due, time.Now()
	}
}

// follow takes in a peek, and gives the queues that are now to be checked below their floors.
func (f *floors) follow(namespace string, queues []string, found heads) (unchecked []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, queue := range queues {
		id := queueID{namespace, queue}
		one := f.byQueue[id]
		switch {
		case one == nil || one.at.IsZero():
			f.countPeek(id, found)
		case now.Sub(one.loweredAt) > floorMargin+found.took:
			one.raise(queue, found)
		}
		if one != nil && !one.at.IsZero() && now.After(one.checkAt) {
			one.checkAt = now.Add(longestBetweenChecks)
			unchecked = append(unchecked, queue)
		}
	}
	return unchecked
}

// countPeek takes in a peek at a queue that has no floor. The lock is held.
func (f *floors) countPeek(id queueID, found heads) {
	if found.took < slowPeek {
		delete(f.byQueue, id)
		return
	}
	if f.byQueue == nil {
		f.byQueue = map[queueID]*floor{}
	}
	if f.byQueue[id] == nil {
		f.byQueue[id] = &floor{}
	}
	one := f.byQueue[id]
	one.slowPeeks++
	one.rest(found)
	if one.slowPeeks >= slowPeeks {
		one.raise(id.queue, found)
	}
}

func (one *floor) raise(queue string, found heads) {
	head := found.byQueue[queue]
	if head.IsZero() || head.After(found.now) {
		head = found.now
	}
	if next := head.Add(-floorMargin); next.After(one.at) {
		one.at = next
	}
	one.lower(found.now) // The clock may have been set back.
}

func (one *floor) rest(found heads) {
	one.checkAt = time.Now().Add(min(restPerCheck*found.took, longestBetweenChecks))
}

// check takes in a peek that went below the floors. If it was quick, they are needed no longer.
func (f *floors) check(namespace string, queues []string, found heads) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, queue := range queues {
		id := queueID{namespace, queue}
		if one := f.byQueue[id]; one != nil && found.took >= slowPeek {
			one.lower(found.byQueue[queue])
			one.rest(found)
		} else {
			delete(f.byQueue, id)
		}
	}
	// Nobody peeks at these any more, as at the queue of a replica that has left.
	maps.DeleteFunc(f.byQueue, func(_ queueID, one *floor) bool { return time.Since(one.checkAt) > longestBetweenChecks })
}
