package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An Invoice is the data of its reminder.
type Invoice struct {
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
}

// Billing has a reminder for each invoice, and a nightly close in shards with a second step.
type Billing struct {
	Reminders scheduling.Instances[Invoice] `method:"Remind" concurrency:"2"`

	_ scheduling.Scheduled `method:"Accrue" cron:"0 0 1 * * *" zone:"Europe/Berlin" shards:"4"`
	_ scheduling.Scheduled `method:"Post" after:"Billing.Accrue"`

	worker
	// seeding is set while the demo makes up a past, in which some runs fail.
	seeding atomic.Bool
}

// Remind writes to a customer who has not paid.
func (b *Billing) Remind(ctx context.Context, invoice Invoice) error {
	if run, _ := scheduling.RunFrom(ctx); invoice.Cents%7 == 0 && !run.Manual {
		return errors.New("550 mailbox unavailable")
	}
	return b.work(ctx, 300*time.Millisecond)
}

// Accrue works out the interest for one shard of the accounts.
func (b *Billing) Accrue(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	switch {
	case !b.seeding.Load():
		return b.work(ctx, time.Duration(run.Shard+1)*2*time.Second)
	case run.Scheduled.Day()%5 == 0 && run.Shard == 2:
		return errors.New("no exchange rates for " + run.Scheduled.Format(time.DateOnly))
	}
	return nil
}

// Post books the total of all shards.
func (*Billing) Post() {}

// seed puts some reminders, fills the calendar of the close, and starts a run of it.
func (b *Billing) seed(ctx context.Context, r *registrar.ScheduledTaskRegistrar) error {
	for i := range 40 {
		due, _ := trigger.After(time.Duration(i*i*i) * 5 * time.Second)
		invoice := Invoice{Customer: fmt.Sprintf("customer-%d@example.com", i), Cents: 4900 + 250*i}
		if err := b.Reminders.Put(ctx, fmt.Sprint("invoice-", 1000+i), due, invoice); err != nil {
			return err
		}
	}

	b.seeding.Store(true)
	now := time.Now()
	if err := r.Backfill(ctx, "Billing.Accrue", now.AddDate(0, 0, -20), now); err != nil {
		return err
	}
	for backfilling := true; backfilling && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		task, _ := r.Find("Billing.Accrue")
		backfilling = task.Status.Backfill.Active
	}
	b.seeding.Store(false)
	return r.RunNow(ctx, "Billing.Accrue")
}
