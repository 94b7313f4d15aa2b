package scheduling_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

func TestAnErrorOutsideAnyRunIsNotLoggedAsAFailedTask(t *testing.T) {
	for name, want := range map[string]string{"": `msg="scheduling error" error=`, "job": `msg="scheduling error" task=job error=`} {
		var log strings.Builder
		task := scheduling.Task{Name: name, Hooks: &scheduling.Hooks{Logger: slog.New(slog.NewTextHandler(&log, nil))}}
		task.Report(scheduling.Event{Kind: scheduling.EventError, Err: errBroken})
		assert.Contains(t, log.String(), want)
	}
}
