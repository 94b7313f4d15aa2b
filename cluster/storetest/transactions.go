package storetest

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

// A Transaction is one of a user's, on the store's database.
type Transaction struct {
	Tx               store.Tx
	Commit, Rollback func() error
}

// RunTransactions tests a store that joins its users' transactions. Each call of begin starts one, on
// a connection that no store needs. The argument open is as for [Run].
func RunTransactions(t *testing.T, open func(*testing.T) store.Store, begin func(*testing.T) Transaction) {
	run(t, open, []test{
		{"APutIsPartOfItsTransaction", func(s subject) { aPutIsPartOfItsTransaction(s, begin) }},
		{"APutWaitsForALock", func(s subject) { aPutWaitsForALock(s, s.begin(begin), 0) }},
		{"APutOfManyWaitsForALock", func(s subject) { aPutWaitsForALock(s, s.begin(begin), 2) }},
	})
}

// RunRowLocks tests a store whose transactions lock single rows. Its arguments are as for [RunTransactions].
func RunRowLocks(t *testing.T, open func(*testing.T) store.Store, begin func(*testing.T) Transaction) {
	run(t, open, []test{
		{"LockedRowsArePassedOver", func(s subject) { lockedRowsArePassedOver(s, s.begin(begin)) }},
		{"LockedRowsOfAGroupArePassedOver", func(s subject) { lockedRowsOfAGroupArePassedOver(s, s.begin(begin)) }},
		{"APutOfManyGoesByTheLatestVersions", func(s subject) { aPutOfManyGoesByTheLatestVersions(s, s.begin(begin)) }},
		{"ATransactionGetsTheLatestVersion", func(s subject) { aTransactionGetsTheLatestVersion(s, s.begin(begin)) }},
	})
}

// begin starts a transaction that does not outlast the test.
func (s subject) begin(begin func(*testing.T) Transaction) Transaction {
	tx := begin(s.T)
	s.Cleanup(func() { _ = tx.Rollback() }) // It has usually ended by then.
	return tx
}

func (s subject) putIn(tx Transaction, swap store.Swap) bool {
	s.Helper()
	written, err := s.store.Put(s.Context(), s.namespace, tx.Tx, []store.Swap{swap})
	require.NoError(s, err)
	return written[0]
}

func (s subject) getIn(tx Transaction, rows ...store.Row) []store.Row {
	s.Helper()
	_, found, err := s.store.Get(s.Context(), s.namespace, tx.Tx, idsOf(rows))
	require.NoError(s, err)
	return sorted(inUTC(found))
}

func aPutIsPartOfItsTransaction(s subject, begin func(*testing.T) Transaction) {
	added, changed, removed := waiting("a", "q", past(0)), newRow("mail", "b"), newRow("mail", "c")
	entry := newEntry("b", past(0), 1)
	s.insert(changed, removed)
	want := []store.Row{added, rewrite(changed).Row}
	write := func() Transaction {
		tx := s.begin(begin)
		assert.True(s, s.putIn(tx, store.Swap{Row: added}))
		assert.False(s, s.putIn(tx, store.Swap{Row: rewrite(added).Row}), "a refusal leaves the transaction usable")
		assert.True(s, s.putIn(tx, with(rewrite(changed), entry)))
		assert.True(s, s.putIn(tx, removal(removed)))
		assert.Equal(s, want, s.getIn(tx, added, changed, removed))
		return tx
	}

	require.NoError(s, write().Rollback())
	assert.Equal(s, []store.Row{changed, removed}, s.get(added, changed, removed))
	assert.Empty(s, s.history(allOf("mail")))

	require.NoError(s, write().Commit())
	assert.Equal(s, want, s.get(added, changed, removed))
	assert.Equal(s, []store.Entry{entry}, s.history(allOf("mail")))
}

func aPutWaitsForALock(s subject, tx Transaction, others int) {
	row := newRow("mail", "a")
	s.insert(row)
	s.getIn(tx, row)
	swaps := []store.Swap{rewrite(row)}
	for i := range others {
		swaps = append(swaps, store.Swap{Row: newRow("mail", strconv.Itoa(i))})
	}

	var written []bool
	done := make(chan error, 1)
	go func() {
		var err error
		written, err = s.store.Put(s.Context(), s.namespace, nil, swaps)
		done <- err
	}()
	select {
	case err := <-done:
		require.FailNow(s, "Put did not wait for the row that Get had locked", "written: %v, error: %v", written, err)
	case <-time.After(100 * time.Millisecond):
	}
	require.NoError(s, tx.Commit())
	require.NoError(s, <-done)
	assert.Equal(s, slices.Repeat([]bool{true}, len(swaps)), written)
}

func lockedRowsArePassedOver(s subject, tx Transaction) {
	read, written, removed := waiting("read", "q", past(0)), waiting("written", "q", past(1)), waiting("removed", "q", past(2))
	free, other := waiting("free", "q", past(3)), newRow("mail", "other")
	s.insert(read, written, removed, free, other)
	s.getIn(tx, read)
	require.True(s, s.putIn(tx, rewrite(written)))
	require.True(s, s.putIn(tx, removal(removed)))

	// A store that waits for the locks fails at this deadline.
	ctx, cancel := context.WithTimeout(s.Context(), 30*time.Second)
	defer cancel()
	claimed, err := s.store.Claim(ctx, s.namespace, request("q", 1))
	require.NoError(s, err)
	assert.Equal(s, []string{"free"}, keysOf(claimed.Rows))
	applied, err := s.store.Swap(ctx, s.namespace, []store.Swap{removal(read), rewrite(other), rewrite(written), rewrite(removed)})
	require.NoError(s, err)
	assert.Equal(s, []bool{false, true, false, false}, applied)
	_, seen, err := s.store.Get(ctx, s.namespace, nil, []store.ID{read.ID, removed.ID, written.ID})
	require.NoError(s, err)
	assert.Equal(s, []store.Row{read, removed, written}, sorted(inUTC(seen)))

	require.NoError(s, tx.Commit())
	assert.Equal(s, []string{"read", "written"}, keysOf(s.claim(request("q", plenty)).Rows))
}

func aTransactionGetsTheLatestVersion(s subject, tx Transaction) {
	first, changed := newRow("a", ""), newRow("mail", "a")
	s.insert(first, changed)
	s.getIn(tx, first) // This may fix the transaction's snapshot.
	s.apply(rewrite(changed))

	latest := rewrite(changed).Row
	assert.Equal(s, []store.Row{latest}, s.getIn(tx, changed))
	assert.True(s, s.putIn(tx, rewrite(latest)))
	require.NoError(s, tx.Commit())
}

func aPutOfManyGoesByTheLatestVersions(s subject, tx Transaction) {
	first, changed, added, absent := newRow("a", ""), newRow("mail", "a"), newRow("mail", "b"), newRow("mail", "c")
	s.insert(first, changed)
	s.getIn(tx, first) // This may fix the transaction's snapshot.
	s.apply(rewrite(changed), store.Swap{Row: added})

	latest := rewrite(rewrite(changed).Row)
	written, err := s.store.Put(s.Context(), s.namespace, tx.Tx, []store.Swap{latest, {Row: rewrite(added).Row}, {Row: absent}})
	require.NoError(s, err)
	assert.Equal(s, []bool{true, false, true}, written)
	require.NoError(s, tx.Commit())
	assert.Equal(s, []store.Row{latest.Row, added, absent}, s.get(changed, added, absent))
}

func lockedRowsOfAGroupArePassedOver(s subject, tx Transaction) {
	locked := grouped("locked", "a", past(0))
	s.insert(locked, grouped("free", "a", past(1)))
	s.getIn(tx, locked)
	assert.Equal(s, []string{"free"}, keysOf(s.claimGroups(store.GroupClaim{Group: "a", Limit: 1})))
}
