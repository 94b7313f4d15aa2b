package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Of the invoices, the first few are due at once, and the others over the coming days.
const invoices, dueInvoices = 2000, 30

// seed makes up the shop's past, unless its store has one.
func (s shop) seed(ctx context.Context, tasks *registrar.ScheduledTaskRegistrar, store cluster.Store) error {
	status := func(name string) scheduling.Status {
		task, _ := tasks.Find(name)
		return task.Status
	}
	if status("Billing.Accrue").Backfill.Total > 0 {
		return nil
	}
	s.billing.seeding.Store(true)
	defer s.billing.seeding.Store(false)
	now := time.Now()
	err := errors.Join(
		tasks.Backfill(ctx, "Billing.Accrue", now.AddDate(0, 0, -20), now),
		tasks.PauseWithReason(ctx, "Mail.SendDigest", "the new template is not ready"),
		s.putReminders(ctx), s.mail.confirm(ctx, 150), leaveOrphan(ctx, store),
	)
	for err == nil && ctx.Err() == nil && (status("Billing.Accrue").Backfill.Active || status("Billing.Remind").Runs < dueInvoices) {
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

func (s shop) putReminders(ctx context.Context) error {
	reminders := make([]scheduling.InstanceSpec[Invoice], invoices)
	for i := range reminders {
		due, _ := trigger.At(time.Now().Add(time.Duration(max(i+1-dueInvoices, 0)) * 10 * time.Minute).Truncate(time.Second))
		invoice := Invoice{Number: 1000 + i, Customer: fmt.Sprintf("customer-%d@example.com", i), Cents: 4900 + 250*(i%97)}
		reminders[i] = scheduling.InstanceSpec[Invoice]{Key: fmt.Sprint("invoice-", invoice.Number), Trigger: due, Data: invoice}
	}
	return s.billing.Reminders.PutAll(ctx, reminders)
}

// leaveOrphan plays an earlier release, which had a method that the shop has since lost.
func leaveOrphan(ctx context.Context, store cluster.Store) error {
	scheduler, err := cluster.NewScheduler(store)
	if err != nil {
		return err
	}
	var surveys scheduling.Instances[int]
	earlier := registrar.New()
	survey := registrar.InstancesTask[int]{Name: "Mail.SendSurvey", Instances: &surveys, Run: func(context.Context, int) error { return nil }}
	err = errors.Join(earlier.SetScheduler(scheduler), earlier.Add(survey), earlier.StartStandby(ctx))
	later, _ := trigger.After(3 * time.Hour)
	for order := 7001; order <= 7006 && err == nil; order++ {
		err = surveys.Put(ctx, fmt.Sprint("order-", order), later, order)
	}
	return errors.Join(err, earlier.Destroy(ctx), scheduler.Shutdown(ctx))
}
