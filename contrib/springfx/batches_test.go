package springfx_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type accruals struct {
	_ scheduling.Scheduled `method:"Accrue" name:"accrue" fixedRate:"1h" shards:"3"`
}

func (*accruals) Accrue() {}

type postings struct {
	_       scheduling.Scheduled         `method:"Post" after:"accrue"`
	Notices scheduling.Instances[string] `method:"Notify"`

	sent chan string
}

func (p *postings) Post(ctx context.Context) error {
	now, _ := trigger.After(0)
	return p.Notices.Put(ctx, "ledger", now, "posted")
}

func (p *postings) Notify(text string) { p.sent <- text }

func TestAFollowerInAnotherModulePutsAnInstance(t *testing.T) {
	p := &postings{sent: make(chan string, 1)}
	_, r := started(t, springfx.Enable(),
		fx.Module("postings", fx.Supply(p), springfx.Include[*postings]()),
		fx.Module("accruals", fx.Supply(&accruals{}), springfx.Include[*accruals]()))
	require.Eventually(t, func() bool { return len(p.sent) > 0 }, time.Minute, time.Millisecond)
	assert.Equal(t, "posted", <-p.sent)
	accrue, _ := r.Find("accrue")
	assert.EqualValues(t, 3, accrue.Status.Runs)
}
