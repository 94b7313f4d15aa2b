package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/trigger"
)

// recordInstances has one replica make the instances' past. A second, whose workers for
// instances are all stuck, then puts those that no replica has opened.
func (r *recording) recordInstances(ctx context.Context) {
	r.makeInstancesPast(ctx)

	// Instances leave one worker free.
	holder := r.start(ctx, compat.Billing, "holder", 5)
	holder.add(block, compat.ClaimedMails)
	mails := holder.instances(compat.ClaimedMails)
	holder.put(ctx, compat.ClaimedMails, compat.KeyClaimed, at(1))
	holder.put(ctx, compat.ClaimedMails, compat.KeyDeleted, at(1))
	compat.Check(mails.Put(ctx, compat.KeyPutAgain, at(1), json.RawMessage(`{"Note":"replaced"}`)))
	holder.put(ctx, compat.ClaimedMails, compat.KeyClaimedNow, distant())
	compat.Check(mails.RunNow(ctx, compat.KeyClaimedNow))
	holder.await(compat.ClaimedMails, func(s scheduling.Status) bool { return s.Active == 4 })
	holder.put(ctx, compat.ClaimedMails, compat.KeyPutAgain, at(2))
	compat.Must(mails.Delete(ctx, compat.KeyDeleted))

	holder.add(succeed, compat.Orders, compat.PausedMethod)
	for key, t := range map[string]trigger.Trigger{
		compat.KeyDue: at(1), compat.KeyUnicode: at(2), compat.KeyReplaced: at(3), compat.KeyAsked: distant(),
		compat.KeyPaused: at(4),
		// These three differ only in what most collations ignore.
		"waiting":  distant(),
		"Waiting":  compat.Must(trigger.After(compat.Century)),
		"waiting ": compat.Must(trigger.Cron("CRON_TZ=Europe/Berlin 0 30 2 * * *", trigger.StartAt(compat.Distant()))), //nolint:gocritic // The blank is meant.
		"workdays": compat.OnWorkdays(),
	} {
		holder.put(ctx, compat.Orders, key, t)
	}
	orders := holder.instances(compat.Orders)
	compat.Check(orders.Pause(ctx, compat.KeyPaused))
	compat.Check(orders.RunNow(ctx, compat.KeyAsked))

	compat.Check(holder.PauseWithReason(ctx, compat.PausedMethod, pauseReason))
	holder.put(ctx, compat.PausedMethod, compat.KeyDue, at(1))
}

func (r *recording) makeInstancesPast(ctx context.Context) {
	earlier := r.start(ctx, compat.Billing, "earlier", 4)
	defer earlier.stop()
	earlier.add(script(func(run scheduling.Run) (bool, error) {
		failures := map[string]error{
			compat.KeyFailed: scheduling.Permanent(awkwardError()), compat.KeyReplaced: scheduling.Permanent(awkwardError()), compat.KeyRetrying: awkwardError(),
		}
		return false, failures[run.Key]
	}), compat.Orders)
	for key, t := range map[string]trigger.Trigger{
		"done and gone": at(1), compat.KeyFailed: at(1), compat.KeyReplaced: at(1), compat.KeyRetrying: at(1),
		"recurring that has run": compat.Must(trigger.FixedRate(compat.Century)),
	} {
		earlier.put(ctx, compat.Orders, key, t)
	}
	earlier.await(compat.Orders, ran(5))
	earlier.put(ctx, compat.Orders, compat.KeyEverySecond, compat.Must(trigger.Cron("* * * * * *", trigger.In(time.UTC))))
	earlier.await(compat.Orders, ran(7))
	// Unlike the shutdown, this lets a run in flight end.
	compat.Check(earlier.Remove(ctx, compat.Orders))
}

func (r *replica) instances(method string) *scheduling.Instances[json.RawMessage] {
	instances, _ := r.Instances(method)
	return instances
}

func (r *replica) put(ctx context.Context, method, key string, t trigger.Trigger) {
	data := compat.Must(json.Marshal(compat.OrderFor(r.namespace, key)))
	compat.Check(r.instances(method).Put(ctx, key, t, data))
}

func at(night int) trigger.Trigger { return compat.Must(trigger.At(compat.Night(night))) }

func distant() trigger.Trigger { return compat.Must(trigger.At(compat.Distant())) }
