package main

import (
	"log"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
)

func TestAllThreeJobsRun(t *testing.T) {
	t.Setenv("REPORT_CRON", "*/4 * * * * *")
	var out strings.Builder
	log.SetOutput(&out)
	defer log.SetOutput(os.Stderr)
	synctest.Test(t, func(t *testing.T) {
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(&Jobs{}))
		require.NoError(t, pp.Start(t.Context()))
		time.Sleep(9500 * time.Millisecond)
		require.NoError(t, pp.Destroy(t.Context()))
	})
	assert.Equal(t, 2, strings.Count(out.String(), "report"))
	assert.Equal(t, 10, strings.Count(out.String(), "ping"))
	assert.Equal(t, 2, strings.Count(out.String(), "poll"))
}
