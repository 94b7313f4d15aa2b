package otel_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestASnoozedInstanceLinksToTheSpanThatPutIt(t *testing.T) {
	for name, stored := range map[string]bool{"pool": false, "cluster": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, orders := newApp(t), &scheduling.Instances[int]{}
				if stored {
					scheduler, err := cluster.NewScheduler(memstore.New())
					require.NoError(t, err)
					require.NoError(t, a.Register(scheduler))
				}
				require.NoError(t, a.Registrar().Add(registrar.InstancesTask[int]{
					Name: "expire", Instances: orders, Run: func(context.Context, int) error { return scheduling.Snooze(day) },
				}))
				require.NoError(t, a.Start(t.Context()))
				soon, _ := trigger.After(time.Minute)

				ctx, request := a.tracers.Tracer("shop").Start(t.Context(), "checkout")
				require.NoError(t, orders.Put(ctx, "1", soon, 0))
				pass(2 * time.Minute)
				require.NoError(t, orders.Put(t.Context(), "1", soon, 0))
				pass(2 * time.Minute)

				spans := a.spans.Ended()
				require.Len(t, spans, 2)
				require.Len(t, spans[0].Links(), 1)
				assert.Equal(t, request.SpanContext().WithRemote(true), spans[0].Links()[0].SpanContext)
				assert.NotEqual(t, request.SpanContext().TraceID(), spans[0].SpanContext().TraceID())
				assert.Empty(t, spans[1].Links(), "the second Put had no span")
				assert.Equal(t, codes.Unset, spans[0].Status().Code)
				assert.Contains(t, spans[0].Attributes(), attribute.String("outcome", "SNOOZED"))
				executions := a.metric("tasks.scheduled.execution")
				require.Len(t, executions, 1)
				for attributes := range executions {
					assert.Contains(t, attributes, "exception=none,outcome=SNOOZED")
				}
			})
		})
	}
}
