package springtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

type greeter struct {
	Greetings scheduling.Instances[string] `method:"Greet"`
}

func (*greeter) Greet(string) {}

func TestTheStepsOfAPlayComeAfterTheStart(t *testing.T) {
	from, g := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), &greeter{}
	greet := func(t *testing.T) {
		require.NoError(t, g.Greetings.Put(t.Context(), "ann", trigger.Now(), "hello"))
		time.Sleep(time.Hour)
	}
	records := springtest.Play(t, from, from.Add(time.Minute), func(t *testing.T) *postprocessor.PostProcessor {
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(g))
		return pp
	}, greet, greet)

	require.Len(t, records, 2)
	assert.Equal(t, []time.Duration{0, time.Hour}, []time.Duration{records[0].Start.Sub(from), records[1].Start.Sub(from)})
}
