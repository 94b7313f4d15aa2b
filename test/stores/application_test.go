package stores_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type billing struct {
	_    scheduling.Scheduled `method:"Charge" fixedRate:"20ms" misfire:"all" scheduler:"cluster"`
	runs chan<- time.Time
}

func (b *billing) Charge(ctx context.Context) {
	run, _ := scheduling.RunFrom(ctx)
	b.runs <- run.Scheduled
}

// checkReplicas restarts tagged applications, one at a time, on the real clock.
func checkReplicas(t *testing.T, open func() cluster.Store) {
	runs := make(chan time.Time, 10_000)
	var apps []*postprocessor.PostProcessor
	var got []time.Time
	for i := range 6 {
		pp := postprocessor.New(dig.New())
		require.NoError(t, pp.Provide(func() (*cluster.Scheduler, error) {
			return cluster.NewScheduler(open(), cluster.WithReplica(fmt.Sprint("web-", i)))
		}, dig.Name("cluster")))
		require.NoError(t, pp.Register(&billing{runs: runs}))
		require.NoError(t, pp.Start(t.Context()))
		if apps = append(apps, pp); i >= 3 {
			require.NoError(t, apps[i-3].Destroy(t.Context()))
		}
		for range 10 {
			got = append(got, <-runs)
		}
	}

	page := httptest.NewRecorder()
	admin.NewHandler(apps[5].Registrar()).ServeHTTP(page, httptest.NewRequest("GET", "/?api=task&name=billing.Charge", nil))
	assert.Regexp(t, `"replica":"web-\d"`, string(must(io.ReadAll(page.Body))))
	for _, pp := range apps {
		require.NoError(t, pp.Destroy(t.Context()))
	}
	assert.True(t, slices.IsSortedFunc(got, time.Time.Compare))
	for i, scheduled := range got {
		require.Equal(t, time.Duration(i)*20*time.Millisecond, scheduled.Sub(got[0]), "each occurrence once")
	}
}
