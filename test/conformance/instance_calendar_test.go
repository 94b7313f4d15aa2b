package conformance

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/trigger"
)

// ordersOfBank starts a replica whose bank opens in that many days, and waits until the store knows that.
func (f *fleet) ordersOfBank(opensIn int) *orders {
	o := f.start().declareOrders(ordersTask{})
	f.ok(o.tasks.SetCalendar("bank", f.bankOpeningIn(opensIn)))
	f.ok(o.tasks.Start(context.Background()))
	f.ok(o.tasks.ReloadCalendars(f.Context()))
	return o
}

func (o *orders) reloadBank(opensIn int) {
	o.fleet.ok(o.tasks.SetCalendar("bank", o.fleet.bankOpeningIn(opensIn)))
	o.fleet.ok(o.tasks.ReloadCalendars(o.fleet.Context()))
}

func (o *orders) awaitNextIn(days int, key string) {
	o.fleet.Helper()
	o.fleet.eventually(func(a *assert.Assertions) { a.WithinDuration(o.fleet.midnight(days), o.get(key).Status.Next, 0) })
}

func eachBankDay() trigger.Trigger { return cron("@daily", trigger.OnCalendar("bank", nil)) }

func TestInstancesFollowACalendarThatAReloadGivesAWorkday(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.ordersOfBank(5)
		o.put("1", eachBankDay())
		o.reloadBank(2)
		o.awaitNextIn(2, "1")
	}, instances)
}

func TestInstancesFollowTheCalendarOfANewReplicaAndNotOfAnOldOneThatRestarts(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.ordersOfBank(5)
		old.put("1", eachBankDay())
		next := f.start().declareOrders(ordersTask{})
		f.ok(next.tasks.SetCalendar("bank", f.bankOpeningIn(2)))
		f.ok(next.tasks.Start(context.Background()))
		next.awaitNextIn(2, "1")

		f.ordersOfBank(5)
		f.sleep(patience)
		next.awaitNextIn(2, "1")
	}, instances, clustered, virtual)
}

func TestWhatAnOldCalendarPlannedIsPutRightWhenItsLastReplicaGoes(t *testing.T) {
	conformEach(t, map[string]func(*orders){
		"by a shutdown": func(o *orders) { o.replica.exit() },
		"by a reload":   func(o *orders) { o.reloadBank(2) },
	}, func(f *fleet, goes func(*orders)) {
		old, next := f.ordersOfBank(5), f.ordersOfBank(2)
		old.put("1", eachBankDay())
		goes(old)
		next.awaitNextIn(2, "1")
	}, instances, clustered)
}

func TestInstancesFollowACalendarThatIsRolledBack(t *testing.T) {
	conform(t, func(f *fleet) {
		old, next := f.ordersOfBank(2), f.ordersOfBank(5)
		next.put("1", eachBankDay())
		next.replica.Kill()
		old.awaitNextIn(2, "1")
	}, instances, clustered, virtual)
}
