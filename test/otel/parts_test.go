package otel_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestKeysAndShardsAreInSpansAndNeverInMetrics(t *testing.T) {
	play := func(n int) (series int, spans string) {
		synctest.Test(t, func(t *testing.T) {
			var orders scheduling.Instances[int]
			a := start(t, registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: func(context.Context, int) error { return nil }},
				registrar.FixedRateTask{Name: "accrue", Run: takes(0), Period: time.Hour, Policy: scheduling.Policy{Shards: n}})
			soon, _ := trigger.After(time.Second)
			for i := range n {
				require.NoError(t, orders.Put(t.Context(), fmt.Sprint("order-", i), soon, i))
			}
			pass(time.Minute)
			require.Len(t, a.spans.Ended(), 2*n)
			for _, span := range a.spans.Ended() {
				spans += text(span.Attributes()...) + "\n"
			}
			var collected metricdata.ResourceMetrics
			require.NoError(t, a.reader.Collect(t.Context(), &collected))
			for _, m := range collected.ScopeMetrics[0].Metrics {
				series += len(a.metric(m.Name))
			}
		})
		return series, spans
	}
	few, _ := play(1)
	many, spans := play(20)
	assert.NotZero(t, few)
	assert.Equal(t, few, many)
	assert.Contains(t, spans, "task.key=order-19")
	assert.Contains(t, spans, "task.shard=19,task.shards=20")
}
