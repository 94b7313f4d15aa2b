package admin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// BenchmarkAMillionInstances times the server's part of each view. Of the instances, 5,000 have failed and 5,000 have run and gone.
func BenchmarkAMillionInstances(b *testing.B) {
	b.Run("postgres", func(b *testing.B) { timeViews(b, newCluster(b)("web-1")) })
	b.Run("pool", func(b *testing.B) { timeViews(b, start(b, newRegistrar())) })
}

func timeViews(b *testing.B, tasks *registrar.ScheduledTaskRegistrar) {
	const instances, due = 1_005_000, 10_000
	r := &reminders{t: b}
	require.NoError(b, tasks.Add(r.task(&r.Instances)))
	now, _ := trigger.After(0)
	later, _ := trigger.After(24 * time.Hour)
	var specs []scheduling.InstanceSpec[reminder]
	for i := range instances {
		spec := scheduling.InstanceSpec[reminder]{Key: fmt.Sprintf("invoice-%07d", i), Trigger: later, Data: reminder{Tenant: fmt.Sprint(i % 100)}}
		if i%100 == 0 && i/100 < due {
			spec.Trigger = now
		}
		if i%200 == 0 {
			spec.Data.Failure = fmt.Sprintf("550 no mailbox customer-%d@example.com", i)
		}
		specs = append(specs, spec)
		if len(specs) == 5000 {
			require.NoError(b, r.PutAll(b.Context(), specs))
			specs = nil
		}
	}
	require.Eventually(b, func() bool { return status(tasks, "remind").Runs == due }, 10*time.Minute, time.Second)

	handler := admin.NewHandler(tasks, anyReader())
	for _, view := range [][2]string{
		{"list", "tasks&window=1h"},
		{"method", "task&name=remind"},
		{"page", "instances&name=remind&size=15&after=invoice-0900000"},
		{"failures", "instances&name=remind&state=failed&size=100"},
		{"search", "instances&name=remind&size=15&q=+Invoice-0765432"},
		{"instance", "instance&name=remind&key=invoice-0765432"},
		{"gone", "instance&name=remind&key=invoice-0765500&orGone=true"},
	} {
		b.Run(view[0], func(b *testing.B) {
			for b.Loop() {
				answer := httptest.NewRecorder()
				handler.ServeHTTP(answer, httptest.NewRequest("GET", "/?api="+view[1], nil))
				require.Equal(b, http.StatusOK, answer.Code, answer.Body.String())
				b.ReportMetric(float64(answer.Body.Len()), "B/answer")
			}
		})
	}
}
