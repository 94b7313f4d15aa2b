package main

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

func TestOnlyExportRunsOnRiver(t *testing.T) {
	server := servers.For(t, servers.Postgres)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	printed, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, server.URL, out)) }()

	var exported, refreshed bool
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		exported = exported || strings.HasPrefix(lines.Text(), "export for ")
		refreshed = refreshed || lines.Text() == "refresh"
		if exported && refreshed {
			stop()
		}
	}
	require.NoError(t, lines.Err())
	assert.True(t, exported && refreshed)

	conn, err := pgx.Connect(t.Context(), server.URL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var tasks []string
	require.NoError(t, conn.QueryRow(t.Context(),
		`SELECT array_agg(DISTINCT args->>'task') FROM river_job WHERE state = 'completed'`).Scan(&tasks))
	assert.Equal(t, []string{"Reports.Export"}, tasks)
}
