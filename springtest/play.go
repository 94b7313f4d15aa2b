package springtest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// overtime is how long the runs in flight at the end of a play may go on.
const overtime = 24 * time.Hour

// Play runs an application from one date up to and including another, and returns
// its attempts and dropped occurrences in the order in which they began.
//
// It makes a [synctest] bubble, moves the bubble's clock to from, and only then calls
// build, which returns a post-processor that has not been started. The bubble's rules
// hold for the application: real I/O takes no time, and a goroutine that waits on a
// socket stops the clock. At the end, runs in flight get a day to finish and the
// post-processor is destroyed.
//
// Once the application has started, the steps are called in turn, to do what its users would. They may
// sleep, and the play lasts at least until the last has returned.
//
// On a pool, a write to [scheduling.Instances] that names a transaction is made at once.
//
// An error from Start or Destroy fails the test, as do more than a million records.
// A task's error does not: it is in the records.
func Play(t *testing.T, from, to time.Time, build func(*testing.T) *postprocessor.PostProcessor, steps ...func(*testing.T)) []scheduling.Record {
	t.Helper()
	var records []scheduling.Record
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		var err error
		records, err = play(t.Context(), from, to, limit, func() *postprocessor.PostProcessor { return build(t) }, func() {
			for _, step := range steps {
				step(t)
			}
		})
		if err != nil {
			t.Fatalf("springtest: Play: %v", err)
		}
	})
	return records
}

func play(ctx context.Context, from, to time.Time, limit int, build func() *postprocessor.PostProcessor, act func()) ([]scheduling.Record, error) {
	if err := checkRange(from, to); err != nil {
		return nil, err
	}
	if from.Before(time.Now()) || to.Year() > 2190 {
		return nil, fmt.Errorf("the range from %v to %v is outside virtual time; choose dates from 2000-01-01 UTC to 2190", from, to)
	}
	// Before the build, or the application's own tickers would tick through the years.
	time.Sleep(time.Until(from))
	pp := build()
	if pp == nil {
		return nil, errors.New("build returned nil; return the application's post-processor")
	}

	r, rec := pp.Registrar(), &recorder{limit: limit, full: make(chan struct{})}
	defer func() { _ = pp.Destroy(ctx) }() // A step that fails its test does not return.
	err := errors.Join(r.Use(rec.around), r.Observe(rec.observe))
	if err != nil {
		err = errors.New("build started the post-processor; leave that to Play")
	} else {
		hidden.Of(r).IgnoreTx = true
		err = pp.Start(ctx)
	}
	if err == nil {
		act()
		select {
		case <-time.After(time.Until(to)):
			synctest.Wait() // for what is due at that very instant
		case <-rec.full:
		}
	}
	err = errors.Join(err, r.SetGracePeriod(overtime), pp.Destroy(ctx))
	records, overflow := rec.result()
	return records, errors.Join(overflow, err)
}
