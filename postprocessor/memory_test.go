package postprocessor_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type reminders struct {
	Due scheduling.Instances[string] `method:"Remind"`
	*diary
}

func (r *reminders) Remind(what string) { r.note(what) }

func newCluster() (*cluster.Scheduler, error) { return cluster.NewScheduler(memstore.New()) }

func TestInstancesBesideANamedClusterMustSayWhereTheyAreKept(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Provide(newCluster, dig.Name("shared")), a.Register(&reminders{diary: a.diary}))
		err := a.Start(a.Context())
		assert.ErrorContains(t, err, "reminders.Remind")
		assert.ErrorContains(t, err, `add scheduler:"shared" to store them, or scheduler:"default" if memory is meant`)
	})
	for name, c := range map[string]struct {
		scheduler string
		wire      func(*app) error
		stored    bool
	}{
		"stored":                 {"shared", func(a *app) error { return a.Provide(newCluster, dig.Name("shared")) }, true},
		"memory is meant":        {"default", func(a *app) error { return a.Provide(newCluster, dig.Name("shared")) }, false},
		"one is named default":   {"default", func(a *app) error { return a.Provide(newCluster, dig.Name("default")) }, true},
		"the default is stored":  {"", func(a *app) error { return a.Provide(newCluster, dig.Name("taskScheduler")) }, true},
		"the other is in memory": {"", func(a *app) error { return a.Provide(newPool, dig.Name("slow")) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(a *app) {
				r := &reminders{diary: a.diary}
				a.props["scheduling.tasks.reminders.Remind.scheduler"] = c.scheduler
				a.ok(c.wire(a), a.Register(r))
				a.start()
				a.ok(r.Due.Put(a.Context(), "1", must(trigger.After(time.Second)), "rent"))
				assert.Len(t, a.after(5), 1)
				task, _ := a.Registrar().Find("reminders.Remind")
				assert.Equal(t, c.stored, task.Status.Last.Replica != "")
			})
		})
	}
}

func TestAChainMayNameTheDefaultSchedulerOnce(t *testing.T) {
	type chain struct {
		_ scheduling.Scheduled `method:"Note" name:"first" initialDelay:"1s" scheduler:"default"`
		_ scheduling.Scheduled `method:"Note" name:"second" after:"first"`
		*diary
	}
	inBubble(t, func(a *app) {
		a.ok(a.Register(&chain{diary: a.diary}))
		a.start()
		assert.Equal(t, []string{"first@1", "second@1"}, a.after(2))
	})
}

func TestAStoredNameMayNotDependOnTheOrderOfTheWiring(t *testing.T) {
	type group struct {
		dig.In
		All []*ticker `group:"tickers"`
	}
	twoTypes := func(a *app) error {
		type ticker struct {
			_ scheduling.Scheduled `method:"Note" fixedRate:"1m"`
			*diary
		}
		return a.Register(newTicker(a.diary), &ticker{diary: a.diary})
	}
	inAGroup := func(a *app) error {
		return errors.Join(a.dig.Provide(newTicker, dig.Group("tickers")), a.dig.Provide(newTicker, dig.Group("tickers")), postprocessor.Include[group](a.PostProcessor))
	}
	for says, wire := range map[string]func(*app) error{`add name:"ticker.Note#2"`: twoTypes, "a value group has several": inAGroup} {
		inBubble(t, func(a *app) {
			a.ok(wire(a), a.Validate(a.Context())) // A pool stores nothing.
			a.ok(a.Provide(newCluster))
			assert.ErrorContains(t, a.Start(a.Context()), says)
		})
	}
	inBubble(t, func(a *app) {
		a.ok(a.Provide(newCluster), a.Register(newTicker(a.diary), newTicker(a.diary)))
		a.start()
		assert.ErrorContains(t, twoTypes(a), "both have a task of this name")
	})
}
