package sqlstore_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoDriverIsLinked(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "database/sql\n")
	assert.NotRegexp(t, `jackc|lib/pq|go-sql-driver|modernc|mattn`, string(packages))
}
