package otel_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestWorkThatWaitsIsCountedByItsLimit(t *testing.T) {
	for name, newScheduler := range map[string]func() (scheduling.TaskScheduler, error){
		"pool": func() (scheduling.TaskScheduler, error) {
			return scheduling.NewPoolScheduler(scheduling.WithPoolSize(4))
		},
		"cluster": func() (scheduling.TaskScheduler, error) { return cluster.NewScheduler(memstore.New()) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, mails := newApp(t), &scheduling.Instances[string]{}
				scheduler, err := newScheduler()
				require.NoError(t, err)
				require.NoError(t, a.Register(scheduler))
				now, _ := trigger.After(0)
				soon, _ := trigger.After(time.Minute)
				policy := scheduling.Policy{Limit: "partner: 2/h"}
				require.NoError(t, a.Registrar().Add(
					registrar.InstancesTask[string]{Name: "mail", Instances: mails, Policy: policy, Run: func(context.Context, string) error { return nil }},
					registrar.TriggerTask{Name: "sync", Trigger: soon, Policy: policy, Run: func(context.Context) error { return nil }}))
				require.NoError(t, a.Start(t.Context()))
				for _, key := range []string{"a", "b", "c", "d", "e"} {
					require.NoError(t, mails.Put(t.Context(), key, now, key))
				}
				pass(2 * time.Minute)
				assert.Equal(t, map[string]float64{"limit=partner: 2/h,task=mail": 3, "limit=partner: 2/h,task=sync": 1}, a.metric("tasks.scheduled.limited"))
				pass(3 * time.Hour)
				assert.Empty(t, a.metric("tasks.scheduled.limited"))
			})
		})
	}
}
