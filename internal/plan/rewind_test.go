package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
)

func TestBatchWorkStaysDueWhenTheClockIsSetBack(t *testing.T) {
	for name, begin := range map[string]func(*rig){
		"shards":   func(r *rig) { r.Rules.Shards = 2; r.RunNow(); r.mustBegin().finish(success()) },
		"backfill": func(r *rig) { require.NoError(r, r.Backfill([]time.Time{noon()})) },
		"follower": func(r *rig) { r.Receive([]plan.Notice{{Scheduled: minute(0), At: r.Now}}, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, after(1000), plan.Rules{})
			begin(r.at(120))
			r.at(1).Rewind()
			assert.NotNil(t, r.Claim(plan.Claim{ID: 100}))
		})
	}
}
