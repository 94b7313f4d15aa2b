package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// A probe asks for the first row of a queue that is due at from, in microseconds, or later.
type probe struct {
	queue string
	from  int64
}

// heads are the answer to probes.
type heads struct {
	now     time.Time
	byQueue map[string]time.Time
	// took is how long the server looked, where it can tell.
	took time.Duration
}

func (s *sqlStore) Peek(ctx context.Context, namespace string, queues []string) (time.Time, []time.Time, error) {
	probes := mapped(queues, func(queue string) probe { return probe{queue, s.floors.of(namespace, queue)} })
	found, err := s.readHeads(ctx, access{}, namespace, probes)
	if err != nil {
		return time.Time{}, nil, err
	}
	if unchecked := s.floors.follow(namespace, queues, found); unchecked != nil {
		go s.lookBelowFloors(context.WithoutCancel(ctx), namespace, unchecked)
	}
	return found.now, mapped(queues, func(queue string) time.Time { return found.byQueue[queue] }), nil
}

// lookBelowFloors reads whole queues, which is slow, and so keeps neither a peek nor the spare connection waiting.
func (s *sqlStore) lookBelowFloors(ctx context.Context, namespace string, queues []string) {
	ctx, cancel := context.WithTimeout(ctx, longestBetweenChecks)
	defer cancel()
	probes := mapped(queues, func(queue string) probe { return probe{queue, noFloor} })
	if found, err := s.readHeads(ctx, access{waits: true}, namespace, probes); err == nil { // Otherwise a later peek tries again.
		s.floors.check(namespace, queues, found)
	}
}

func (s *sqlStore) readHeads(ctx context.Context, how access, namespace string, probes []probe) (heads, error) {
	found := heads{byQueue: make(map[string]time.Time, len(probes))}
	err := s.run(ctx, nil, how, func(c conn) error {
		var queue sql.NullString
		var due, took sql.NullInt64
		for _, chunk := range chunksOrOne(probes, s.chunk()) {
			statement := q(`SELECT NULL, ?, ?`, s.now(), s.elapsed())
			if len(chunk) > 0 {
				statement = q(`? UNION ALL ?`, s.heads(namespace, chunk), statement)
			}
			err := c.each(ctx, statement, func() {
				if !queue.Valid {
					found.now = instant(due)
					found.took += time.Duration(took.Int64) * time.Microsecond
				} else if queue.String != "" {
					found.byQueue[c.decode(queue)] = instant(due)
				}
			}, &queue, &due, &took)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// chunksOrOne gives an empty chunk for no values, since the clock must be read all the same.
func chunksOrOne[T any](values []T, size int) [][]T {
	if len(values) == 0 {
		return [][]T{nil}
	}
	return slices.Collect(slices.Chunk(values, size))
}
