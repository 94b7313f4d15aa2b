package main

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLastWeekIsClosed(t *testing.T) {
	db, err := open(filepath.Join(t.TempDir(), "ledger.db"))
	require.NoError(t, err)
	defer db.Close()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx, db) }()

	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		var whole int
		require.NoError(t, db.QueryRowContext(ctx, `SELECT count(*) FROM postings WHERE cents = 1000 * 10`).Scan(&whole))
		assert.GreaterOrEqual(t, whole, 7)
	}, 2*time.Minute, 100*time.Millisecond)
	cancel()
	assert.NoError(t, <-ended)
}
