package springtest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
)

// Play's failures cannot be caught from outside, since synctest takes a real *testing.T.
func TestPlayRefuses(t *testing.T) {
	type app = *postprocessor.PostProcessor
	nothing := func(context.Context) error { return nil }
	for message, c := range map[string]struct {
		from, to int
		prepare  func(app) error
	}{
		"backwards":                {2028, 2027, nil},
		"outside virtual time":     {1999, 2000, nil},
		"choose dates from 2000":   {2027, 2500, nil},
		"build returned nil":       {2027, 2028, nil},
		"leave that to Play":       {2027, 2028, func(pp app) error { return pp.Start(t.Context()) }},
		"the component is nil":     {2027, 2028, func(pp app) error { return pp.Register(nil) }},
		`most of them of task "a"`: {2027, 2028, func(pp app) error { return pp.Registrar().AddFixedRateTask("a", nothing, time.Second) }},
		`"b" had to be cancelled`: {2027, 2028, func(pp app) error {
			return pp.Registrar().AddOneTimeTask("b", func(ctx context.Context) error { <-ctx.Done(); return nil }, 0)
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			year := func(y int) time.Time { return time.Date(y, time.January, 1, 0, 0, 0, 0, time.UTC) }
			_, err := play(t.Context(), year(c.from), year(c.to), 100, func() app {
				if c.prepare == nil {
					return nil
				}
				pp := postprocessor.New(nil)
				require.NoError(t, c.prepare(pp))
				return pp
			}, func() {})
			assert.ErrorContains(t, err, message)
		})
	}
}
