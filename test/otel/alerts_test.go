package otel_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

func TestAlerts(t *testing.T) {
	promtool, err := servers.Find("promtool", "prometheus")
	servers.Need(t, err)
	output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", "testdata/alerts_test.yml").CombinedOutput()
	require.NoError(t, err, "%s", output)
}
