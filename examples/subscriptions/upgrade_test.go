package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

// Billing is Dunning as an earlier release had it.
type Billing struct {
	Debts scheduling.Instances[string] `method:"Chase"`
}

func (*Billing) Chase(string) {}

func TestRemindersOutlastANewNameAndType(t *testing.T) {
	w := newWorld(t)
	springtest.Play(t, march(1, 9), march(1, 9).Add(time.Minute), func(t *testing.T) *postprocessor.PostProcessor {
		db, store, err := openDatabase(t.Context(), w.file)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		_, err = db.ExecContext(t.Context(), `INSERT INTO tenants VALUES ('acme', 'acme@example.com', 'active', 500, 0)`)
		require.NoError(t, err)
		scheduler, err := cluster.NewScheduler(store)
		require.NoError(t, err)
		noon, err := trigger.At(march(1, 12))
		require.NoError(t, err)

		old, pp := &Billing{}, postprocessor.New(nil)
		require.NoError(t, pp.Register(scheduler, old))
		time.AfterFunc(time.Second, func() { assert.NoError(t, old.Debts.Put(t.Context(), "acme/debt", noon, "acme")) })
		return pp
	})
	w.play(t, march(1, 12), nil)

	assert.Equal(t, []string{"Reminder 1: you owe 500 cents."}, w.texts("acme", ""))
}
