package compat

import (
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The namespaces of a cluster's dump. Billing has the batches, the instances and a long history.
const (
	Default = "default"
	Billing = "Büro 'billing'"
)

// The tasks of the namespace Billing.
const (
	// HalfDone has seven shards: 0 and 1 succeeded, 2 failed for good, 3 awaits a retry and 4 is claimed.
	HalfDone      = "shards half done"
	AfterHalfDone = "follower of a failed shard"
	// Sharded has three shards: 0 succeeded and 1 is claimed.
	Sharded      = "shards that will succeed"
	AfterSharded = "follower of shards"
	// Nightly has run for the nights 1 to 4, and failed for night 3.
	Nightly        = "four nights"
	PausedFollower = "paused follower"
	BusyFollower   = "follower claimed for night 1"
	// Undelivered has succeeded once, and has yet to tell its follower.
	Undelivered = "notice undelivered"
	Untold      = "follower not yet told"
	// Backfilled has a backfill of the nights 1 to 15. Night 2 failed, and night 13 is claimed.
	Backfilled      = "backfill under way"
	AfterBackfilled = "follower of a backfill"
	ClaimedToSkip   = "claimed, and skipped on a crash"
	ClaimedManual   = "manual run claimed"
)

// The methods of instances. Both namespaces have Orders.
const (
	Orders       = "Orders.Expire"
	ClaimedMails = "Mails.Send, claimed"
	PausedMethod = "Reports.Make, paused"
)

// The keys of the instances that owe a run, or must never make one.
const (
	KeyDue         = "due, never opened"
	KeyUnicode     = `größe/注文 🧾 "it's" \ 100%_`
	KeyEverySecond = "every second"
	KeyRetrying    = "retry pending"
	KeyFailed      = "failed for good"
	KeyPaused      = "paused"
	KeyAsked       = "asked to run now"
	KeyReplaced    = "put again after it failed"
	KeyClaimed     = "claimed"
	KeyClaimedNow  = "claimed for a manual run"
	KeyPutAgain    = "put again while claimed"
	KeyDeleted     = "deleted while claimed"
)

// An Order is an instance's data.
type Order struct {
	Note  string
	Cents int64
}

// OrderFor gives an instance's latest data. It has text that needs escapes, and a number that a float would round.
func OrderFor(namespace, key string) Order {
	return Order{Note: namespace + ": " + key + " <€\n>", Cents: 1<<53 + 1}
}

// Night gives the nth night of 2020.
func Night(n int) time.Time { return time.Date(2020, 1, n, 1, 0, 0, 0, time.UTC) }

// BillingTasks gives the tasks and methods of the namespace Billing.
func BillingTasks() []Task {
	century := Must(trigger.FixedRate(Century))
	follower := func(name, first string) Task { return Task{Name: name, Trigger: Must(trigger.AfterTask(first))} }
	retryOnce := scheduling.Policy{Retries: 1, Backoff: 10 * time.Second}
	inShards := retryOnce
	inShards.Shards = 7
	return []Task{
		{Name: HalfDone, Trigger: century, Policy: inShards},
		follower(AfterHalfDone, HalfDone),
		{Name: Sharded, Trigger: century, Policy: scheduling.Policy{Shards: 3}},
		follower(AfterSharded, Sharded),
		{Name: Nightly, Trigger: trigger.Func(fourNights)},
		follower(PausedFollower, Nightly),
		follower(BusyFollower, Nightly),
		{Name: Undelivered, Trigger: Must(trigger.Cron("* * * * * *", trigger.In(time.UTC)))},
		follower(Untold, Undelivered),
		{Name: Backfilled, Trigger: Must(trigger.Cron("0 0 1 * * *", trigger.In(time.UTC)))},
		follower(AfterBackfilled, Backfilled),
		{Name: ClaimedToSkip, Trigger: century, Policy: scheduling.Policy{OnCrash: scheduling.CrashSkip}},
		{Name: ClaimedManual, Trigger: Must(trigger.At(Distant()))},
		// Only its namesake in the default namespace has been asked to run.
		{Name: Manual, Trigger: Must(trigger.At(Distant()))},

		{Name: Orders, Policy: retryOnce},
		{Name: ClaimedMails},
		{Name: PausedMethod},
	}
}

func fourNights(c trigger.Context) (time.Time, bool) {
	switch {
	case c.LastScheduled.IsZero():
		return Night(1), true
	case c.LastScheduled.Before(Night(4)):
		return c.LastScheduled.Add(24 * time.Hour), true
	}
	return Distant(), true
}
