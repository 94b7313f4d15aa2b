package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// An Invoice is the data of its reminder.
type Invoice struct {
	Number   int    `json:"number"`
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
}

// Billing has a reminder for each invoice, and a nightly close in shards with a second step.
type Billing struct {
	Reminders scheduling.Instances[Invoice] `method:"Remind" concurrency:"8"`

	_ scheduling.Scheduled `method:"Accrue" cron:"0 0 1 * * *" zone:"Europe/Berlin" shards:"4"`
	_ scheduling.Scheduled `method:"Post" after:"Billing.Accrue"`

	// seeding is set while the demo makes up a past, in which some runs fail.
	seeding atomic.Bool
}

// Remind writes to a customer who has not paid. Some of the first reminders fail, and succeed when they are retried.
func (b *Billing) Remind(ctx context.Context, invoice Invoice) error {
	scheduling.Logger(ctx).Info("writing to the customer", "to", invoice.Customer, "cents", invoice.Cents)
	switch {
	case !b.seeding.Load():
		return work(ctx, 300*time.Millisecond)
	case invoice.Number%4 == 0:
		return fmt.Errorf("550 mailbox %s is unavailable", invoice.Customer)
	case invoice.Number%9 == 0:
		return fmt.Errorf("render invoice %d: it has no billing address", invoice.Number)
	}
	return nil
}

// Accrue works out the interest for one shard of the accounts.
func (b *Billing) Accrue(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	switch {
	case !b.seeding.Load():
		return work(ctx, time.Duration(run.Shard+1)*2*time.Second)
	case run.Scheduled.Day()%9 == 0 && run.Shard == 2:
		return errors.New("no exchange rates for " + run.Scheduled.Format(time.DateOnly))
	}
	return nil
}

// Post books the total of all shards.
func (*Billing) Post() {}
