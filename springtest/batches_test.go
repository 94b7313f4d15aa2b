package springtest_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

type ledger struct {
	_      scheduling.Scheduled      `method:"Accrue" name:"accrue" cron:"0 0 1 * * MON-FRI" zone:"Asia/Tokyo" shards:"2"`
	_      scheduling.Scheduled      `method:"Post" name:"post" after:"accrue"`
	Remind scheduling.Instances[int] `method:"Send" name:"remind"`

	mu    sync.Mutex
	lines []string
	fail  error
}

func (l *ledger) note(ctx context.Context, what any) {
	run, _ := scheduling.RunFrom(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, fmt.Sprint(run.Name, " ", what, " ", run.Previous.Format("Mon 15"), " to ", run.Scheduled.Format("Mon 15")))
}

func (l *ledger) Accrue(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	l.note(ctx, fmt.Sprint(run.Shard, "/", run.Shards))
	return l.fail
}

func (l *ledger) Post(ctx context.Context) error {
	l.note(ctx, "all")
	inAnHour, _ := trigger.After(time.Hour)
	return l.Remind.Put(ctx, "k", inAnHour, 7, sqlstore.InTx(nil))
}

func (l *ledger) Send(ctx context.Context, amount int) error {
	run, _ := scheduling.RunFrom(ctx)
	return fmt.Errorf("%s owes %d", run.Key, amount)
}

func (l *ledger) app(t testing.TB) *postprocessor.PostProcessor {
	pp := appOf(t)
	require.NoError(t, pp.Register(l))
	return pp
}

var (
	mondayInTokyo = monday.Add(-8 * time.Hour)
	mondaysClose  = []string{"accrue 0/2 Fri 01 to Mon 01", "accrue 1/2 Fri 01 to Mon 01", "post all Fri 01 to Mon 01"}
)

func TestShardsFollowersAndInstancesAreRunByName(t *testing.T) {
	l := &ledger{fail: errors.New("no rates")}
	tasks := springtest.Validate(t, l.app(t))
	assert.EqualError(t, tasks.RunAt("accrue", mondayInTokyo), "shard 0: no rates\nshard 1: no rates")
	require.NoError(t, tasks.RunAt("post", mondayInTokyo))
	assert.Equal(t, mondaysClose, l.lines)
	assert.Len(t, tasks.FireTimes("post", monday, monday.AddDate(0, 0, 7)), 5)

	put, found, err := l.Remind.Get(t.Context(), "k")
	require.NoError(t, err)
	require.True(t, found)
	assert.WithinDuration(t, time.Now().Add(time.Hour), put.Status.Next, time.Minute)
	assert.EqualError(t, tasks.RunInstance("remind", "k"), "k owes 7")
}

func TestAMethodOfInstancesIsNotRunAsATask(t *testing.T) {
	for message, misuse := range map[string]func(*springtest.Tasks){
		"use RunInstance":          func(tasks *springtest.Tasks) { _ = tasks.Run("remind") },
		"has no times of its own":  func(tasks *springtest.Tasks) { tasks.FireTimes("remind", monday, monday) },
		"no instance has that key": func(tasks *springtest.Tasks) { _ = tasks.RunInstance("remind", "k") },
		"has no instances":         func(tasks *springtest.Tasks) { _ = tasks.RunInstance("post", "k") },
	} {
		assert.Contains(t, failure(t, func(t testing.TB) { misuse(springtest.Validate(t, new(ledger).app(t))) }), message)
	}
}

func TestPlayRunsShardsFollowersAndInstances(t *testing.T) {
	l := &ledger{}
	records := springtest.Play(t, mondayInTokyo.Add(-time.Hour), monday, func(t *testing.T) *postprocessor.PostProcessor { return l.app(t) })
	assert.ElementsMatch(t, mondaysClose, l.lines)
	require.Len(t, records, 4)
	assert.Zero(t, records[2].Previous)
	assert.Equal(t, "k", records[3].Key)
	assert.WithinDuration(t, mondayInTokyo.Add(time.Hour), records[3].Start, 0)
	assert.EqualError(t, records[3].Err, "k owes 7")
}

type eagerChain struct {
	_ scheduling.Scheduled `method:"Do" name:"first" cron:"@daily" zone:"UTC" runAtStart:"true"`
	_ scheduling.Scheduled `method:"Do" name:"second" after:"first"`
}

func (*eagerChain) Do() {}

func TestAFollowerHasNoTimeForARunAtTheStart(t *testing.T) {
	pp := postprocessor.New(nil)
	require.NoError(t, pp.Register(&eagerChain{}))
	tasks, end := springtest.Validate(t, pp), monday.AddDate(0, 0, 2)
	assert.Equal(t, tasks.FireTimes("first", monday, end)[1:], tasks.FireTimes("second", monday, end))
}
