package admin_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/scheduling"
)

func TestARenamedTaskNeedsAttentionOnceItIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memstore.New()
		deploy := func(name string) site {
			r := newRegistrar()
			scheduler, err := cluster.NewScheduler(store)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, scheduler.Shutdown(context.Background())) })
			require.NoError(t, r.SetScheduler(scheduler))
			require.NoError(t, r.SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
			s := startSite(t, r, hourly(name, succeed))
			pass(time.Minute)
			return s
		}
		require.NoError(t, deploy("old").Destroy(t.Context()))
		s := deploy("new")
		attention := func() list { return read[struct{ Attention list }](s, "api=tasks").Attention }
		assert.Equal(t, []string{"old"}, read[list](s, "api=tasks&state=orphaned&window=1h").names())
		assert.Empty(t, attention().Tasks)

		pass(time.Hour)
		assert.Equal(t, []row{{Name: "old", State: "orphaned", Verbs: []string{"forget"}}}, attention().Tasks)
		assert.Equal(t, map[string]int{"overdue": 1}, attention().Counts)

		refused(t, s.post(`{"verb": "forget", "task": "new"}`), http.StatusConflict, "in use")
		s.do("forget", "old")
		assert.Equal(t, []string{"new"}, read[list](s, "api=tasks").names())
	})
}
