package sqlstore

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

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
	claimed, err := s.claim(ctx, namespace, request)
	if err != nil {
		return store.Claimed{}, err
	}
	return claimed, nil
}

func (s *sqlStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	return swapInBatches(swaps, func(batch []store.Swap) (ids []store.ID, err error) {
		err = s.use(ctx, s.swapAccess(), func(c conn) (err error) {
			ids, err = s.swap(ctx, c, namespace, batch)
			return err
		})
		return ids, err
	})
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
		write := func(batch []store.Swap) ([]store.ID, error) { return s.swap(ctx, c, namespace, batch) }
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

func (s *sqlStore) Put(ctx context.Context, namespace string, tx store.Tx, swap store.Swap) (written bool, err error) {
	tries := 0
	err = s.run(ctx, tx, access{writes: true, atomic: len(swap.Entries) > 0, waits: true}, func(c conn) error {
		tries++
		affected, err := c.count(ctx, s.putting(namespace, swap))
		written = affected == 1
		switch {
		case err != nil:
			return err
		case written:
			return insertEntries(ctx, c, s, namespace, []store.Swap{swap})
		case tries > 1:
			// The earlier try may have lost only its answer.
			versions, err := readVersions(ctx, c, s.rows(versionColumns, namespace, []store.ID{swap.ID}))
			version, exists := versions[swap.ID]
			written = exists && version == swap.Version || !exists && swap.Remove
			return err
		}
		return nil
	})
	return written && err == nil, err
}

// putting is the statement of one swap, which affects one row if it is applied.
func (s *sqlStore) putting(namespace string, swap store.Swap) query {
	table, values := s.table(schedulesTable), writtenValues(swap)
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
