package sqlstore

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

const (
	// batchRows is how many swaps are written together.
	batchRows = 1000
	// batchBytes keeps a statement well within the 16 MiB that MariaDB takes by default.
	batchBytes = 2 << 20
)

func (s *sqlStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	if request.Queue == "" {
		return store.Claimed{}, nil
	}
	request.Groups = slices.Clone(request.Groups)
	floor := s.floors.of(namespace, request.Queue)
	for i := range request.Groups {
		if g := &request.Groups[i]; g.From.IsZero() && floor != noFloor {
			g.From = time.UnixMicro(floor)
		}
	}
	claimed, err := s.claim(ctx, namespace, request)
	if err != nil {
		return store.Claimed{}, err
	}
	return claimed, nil
}

func (s *sqlStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	defer s.lowerFloors(namespace, swaps)
	return swapInBatches(swaps, func(batch []store.Swap) (ids []store.ID, err error) {
		err = s.use(ctx, s.swapAccess(), func(c conn) (err error) {
			ids, err = s.swap(ctx, c, namespace, batch, passOver)
			return err
		})
		return ids, err
	})
}

func (s *sqlStore) lowerFloors(namespace string, swaps []store.Swap) {
	for i := range swaps {
		s.floors.lower(namespace, swaps[i].Queue, swaps[i].Due)
	}
}

// swapInBatches tells which of the swaps write has applied.
func swapInBatches(swaps []store.Swap, write func(batch []store.Swap) ([]store.ID, error)) ([]bool, error) {
	// New rows are inserted in this order on every replica, so that rivals do not deadlock.
	sorted := slices.Clone(swaps)
	slices.SortFunc(sorted, func(a, b store.Swap) int { return compareIDs(a.ID, b.ID) })
	written := make(map[store.ID]bool, len(swaps))
	for batch := range batches(sorted, batchRows, sizeOfSwap) {
		ids, err := write(batch)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			written[id] = true
		}
	}
	return mapped(swaps, func(s store.Swap) bool { return written[s.ID] }), nil
}

var errHalfApplied = errors.New("the second swap of a pair was refused")

// SwapPairs applies the first swaps, and then the second ones of those. If any is refused it undoes them all.
func (s *sqlStore) SwapPairs(ctx context.Context, namespace string, pairs [][2]store.Swap) (written []bool, err error) {
	err = s.use(ctx, access{writes: true, atomic: true}, func(c conn) (err error) {
		write := func(batch []store.Swap) ([]store.ID, error) { return s.swap(ctx, c, namespace, batch, passOver) }
		written, err = swapInBatches(mapped(pairs, func(pair [2]store.Swap) store.Swap { return pair[0] }), write)
		if err != nil {
			return err
		}
		var seconds []store.Swap
		for i, pair := range pairs {
			if written[i] {
				seconds = append(seconds, pair[1])
			}
		}
		completed, err := swapInBatches(seconds, write)
		if slices.Contains(completed, false) {
			return errHalfApplied
		}
		return err
	})
	for i := range pairs {
		s.lowerFloors(namespace, pairs[i][:])
	}
	if errors.Is(err, errHalfApplied) {
		return make([]bool, len(pairs)), nil
	}
	return written, err
}

func sizeOfSwap(s store.Swap) int {
	size := len(s.State)
	if !s.KeepData {
		size += len(s.Data)
	}
	for _, e := range s.Entries {
		size += len(e.Data)
	}
	return size
}

// batches splits values so that no part has more than most of them, or goes on past [batchBytes].
func batches[T any](values []T, most int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		start, bytes := 0, 0
		for i, value := range values {
			bytes += size(value)
			if end := i + 1; end == len(values) || end-start == most || bytes >= batchBytes {
				if !yield(values[start:end]) {
					return
				}
				start, bytes = end, 0
			}
		}
	}
}

func (s *sqlStore) Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error) {
	defer s.lowerFloors(namespace, swaps)
	return swapInBatches(swaps, func(batch []store.Swap) (ids []store.ID, err error) {
		how, tries := access{writes: true, waits: true}, 0
		if !isOneStatement(batch) {
			how.atomic = s.swapAccess().atomic
		}
		err = s.run(ctx, tx, how, func(c conn) (err error) {
			tries++
			ids, err = s.put(ctx, c, namespace, batch)
			if err == nil && tries > 1 && len(ids) < len(batch) { // The earlier try may have lost only its answer.
				ids, err = s.findWritten(ctx, c, namespace, batch)
			}
			return err
		})
		return ids, err
	})
}

// isOneStatement reports the most common Put, for which any database needs no more than [sqlStore.putting].
func isOneStatement(swaps []store.Swap) bool { return len(swaps) == 1 && len(swaps[0].Entries) == 0 }

func (s *sqlStore) put(ctx context.Context, c conn, namespace string, swaps []store.Swap) ([]store.ID, error) {
	if !isOneStatement(swaps) {
		return s.swap(ctx, c, namespace, swaps, waitFor)
	}
	affected, err := c.count(ctx, s.putting(namespace, swaps[0]))
	if err != nil || affected != 1 {
		return nil, err
	}
	return []store.ID{swaps[0].ID}, nil
}

// findWritten gives the rows that are as the swaps would have left them.
func (s *sqlStore) findWritten(ctx context.Context, c conn, namespace string, swaps []store.Swap) (ids []store.ID, _ error) {
	for chunk := range slices.Chunk(swaps, s.chunk()) {
		versions, err := readVersions(ctx, c, s.rows(versionColumns, namespace, mapped(chunk, idOf)))
		if err != nil {
			return nil, err
		}
		for _, swap := range chunk {
			if version, exists := versions[swap.ID]; exists && version == swap.Version || !exists && swap.Remove {
				ids = append(ids, swap.ID)
			}
		}
	}
	return ids, nil
}

// putting is the statement of one swap, which affects one row if it is applied.
func (s *sqlStore) putting(namespace string, swap store.Swap) query {
	table, values := s.table(schedulesTable), writtenValues(swap)
	if !swap.Before.IsZero() {
		// MySQL wants a table before a condition, and SQLite has none called DUAL.
		return q(`INSERT INTO ? (namespace, `+writtenColumns+`) SELECT ?, ? FROM (SELECT 1) AS one WHERE ? < ? ?`, table, namespace,
			join(", ", values, func(value any) query { return q(`?`, value) }), s.now(), swap.Before.UnixMicro(), s.ifAbsent(schedulesTable))
	}
	if swap.Replaces == 0 {
		return q(`? ?`, insert(table, writtenColumns, namespace, [][]any{values}), s.ifAbsent(schedulesTable))
	}
	row := q(`namespace = ? AND name = ? AND instance_key = ? AND version = ?`, namespace, swap.Name, swap.Key, swap.Replaces)
	if swap.Remove {
		return q(`DELETE FROM ? WHERE ?`, table, row)
	}
	columns := strings.Split(writtenColumns, ", ")
	assignments := overwriting(func(column string) query { return q(`?`, values[slices.Index(columns, column)]) })
	if !swap.KeepData {
		assignments = q(`?, data = ?`, assignments, swap.Data)
	}
	return q(`UPDATE ? SET ? WHERE ?`, table, assignments, row)
}
