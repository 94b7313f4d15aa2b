package springtest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

type Outbox struct{ Sent []string }

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 2 * * *" zone:"Europe/Berlin"`
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"10m"`

	outbox *Outbox
}

func NewReports(outbox *Outbox) *Reports { return &Reports{outbox: outbox} }

func (r *Reports) Nightly(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	r.outbox.Sent = append(r.outbox.Sent, run.Scheduled.Format(time.DateOnly))
	return nil
}

func (*Reports) Poll() {}

// Wire is shared with main, which gives it the real outbox.
func Wire(outbox *Outbox) (*postprocessor.PostProcessor, error) {
	c := dig.New()
	pp := postprocessor.New(c)
	return pp, errors.Join(c.Provide(func() *Outbox { return outbox }), pp.Provide(NewReports))
}

func Example() {
	t := exampleT{} // in a test, its *testing.T
	pp, err := Wire(&Outbox{})
	if err != nil {
		t.Fatal(err)
	}
	tasks := springtest.Validate(t, pp)
	fmt.Println(tasks.Names(), tasks.Run("Reports.Nightly"))

	from := time.Date(2027, time.March, 27, 0, 0, 0, 0, time.UTC)
	for _, at := range tasks.FireTimes("Reports.Nightly", from, from.AddDate(0, 0, 2)) {
		fmt.Println(at)
	}
	// Output:
	// [Reports.Nightly Reports.Poll] <nil>
	// 2027-03-27 02:30:00 +0100 CET
	// 2027-03-28 03:00:00 +0200 CEST
}

type exampleT struct{ testing.TB }

func (exampleT) Helper()                  {}
func (exampleT) Cleanup(func())           {}
func (exampleT) Context() context.Context { return context.Background() }
func (exampleT) Fatal(args ...any)        { log.Fatal(args...) }

func TestTasks(t *testing.T) {
	outbox := &Outbox{}
	pp, err := Wire(outbox)
	require.NoError(t, err)

	tasks := springtest.Validate(t, pp)
	assert.Equal(t, []string{"Reports.Nightly", "Reports.Poll"}, tasks.Names())

	newYear := time.Date(2027, time.January, 1, 1, 30, 0, 0, time.UTC)
	require.NoError(t, tasks.RunAt("Reports.Nightly", newYear))
	assert.Equal(t, []string{"2027-01-01"}, outbox.Sent)

	assert.Len(t, tasks.FireTimes("Reports.Nightly", newYear, newYear.AddDate(1, 0, 0)), 365)
}

func TestMarch(t *testing.T) {
	outbox := &Outbox{}
	march := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)

	records := springtest.Play(t, march, march.AddDate(0, 1, 0), func(t *testing.T) *postprocessor.PostProcessor {
		pp, err := Wire(outbox)
		require.NoError(t, err)
		return pp
	})

	assert.Len(t, outbox.Sent, 31) // also on the night that has no 02:30
	for _, record := range records {
		require.Equal(t, scheduling.OutcomeSucceeded, record.Outcome, record)
	}
}
