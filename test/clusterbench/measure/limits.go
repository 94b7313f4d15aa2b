//go:build !released

package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/trigger"
)

const (
	send = "Mailer.Send"
	// busyTenants is how many share a backlog that is drained.
	busyTenants = 1000
	// quietTenant has a mail now and then.
	quietTenant = -1
)

type mail struct {
	Tenant int `json:"tenant"`
}

// A mailer is how a scenario declares its method.
type mailer struct{ groupBy, limit string }

func (m *measurement) limitJobs() map[string]func() {
	byTenant := mailer{groupBy: "Tenant"}
	jobs := map[string]func(){
		"bound-rate": m.boundByRate, "bound-runs": m.boundByRuns,
		"quiet": func() { m.quiet(false) }, "quiet-herd": func() { m.quiet(true) },
	}
	for name, one := range map[string]struct {
		mailer
		herd bool
	}{
		"groups":      {mailer: byTenant},
		"groups-herd": {mailer: byTenant, herd: true},
		"group-limit": {mailer: mailer{"Tenant", "2 per group"}},
		"loose-limit": {mailer: mailer{limit: "1000, 1000000/s"}},
	} {
		jobs[name] = func() { m.drainMails(one.mailer, one.herd) }
		jobs["plain-"+name] = func() { m.drainMails(mailer{}, one.herd) }
	}
	return jobs
}

func (d mailer) task(run func(context.Context, mail) error) registrar.InstancesTask[mail] {
	return registrar.InstancesTask[mail]{
		Name: send, Instances: new(scheduling.Instances[mail]), Run: run, GroupBy: d.groupBy, Policy: scheduling.Policy{Limit: d.limit},
	}
}

func (m *measurement) countMail(ctx context.Context, _ mail) error { return m.run(ctx) }

// startSender starts a replica that puts mails, and runs none.
func (m *measurement) startSender(d mailer) (replica, *scheduling.Instances[mail]) {
	declared := d.task(m.countMail)
	r := m.start(m.connectToFill(), []registrar.Task{declared})
	check(r.Cancel(send))
	return r, declared.Instances
}

// fillMails stores the job's number of mails under a prefix.
func (m *measurement) fillMails(d mailer, prefix string, due trigger.Trigger, tenant func(i int) int) {
	const chunk = 10_000
	r, mails := m.startSender(d)
	defer m.stop(r)
	for first := 0; first < m.Size; first += chunk {
		var specs []scheduling.InstanceSpec[mail]
		for i := first; i < min(first+chunk, m.Size); i++ {
			specs = append(specs, scheduling.InstanceSpec[mail]{Key: fmt.Sprint(prefix, i), Trigger: due, Data: mail{tenant(i)}})
		}
		check(mails.PutAll(m.ctx, specs))
	}
}

// fillBacklog stores mails that are due when it returns. Those of a herd are written before their one time.
func (m *measurement) fillBacklog(d mailer, herd bool, tenant func(i int) int) {
	if !herd {
		m.fillMails(d, "due-", must(trigger.After(0)), tenant)
		return
	}
	const putsASecond = 15_000
	due := time.Now().Add(time.Second + time.Duration(m.Size)*time.Second/putsASecond)
	m.fillMails(d, "due-", must(trigger.At(due)), tenant)
	if late := time.Since(due); late > 0 {
		log.Printf("the last %v of the herd's puts came after its time", late)
	}
	time.Sleep(time.Until(due))
}

func (m *measurement) drainMails(d mailer, herd bool) {
	m.fillBacklog(d, herd, func(i int) int { return i * busyTenants / m.Size })
	var starts []func(context.Context) error
	var mails *scheduling.Instances[mail]
	for range m.Replicas {
		declared := d.task(m.countMail)
		mails = declared.Instances
		starts = append(starts, m.open(m.connect(manyConnections, ""), []registrar.Task{declared}).Start)
	}
	m.reportQueries(m.drain(starts, func() bool { return len(must(mails.List(m.ctx, scheduling.InstanceQuery{Limit: 1}))) == 0 }))
}

func (m *measurement) startMailers(d mailer, run func(context.Context, mail) error) (fleet []replica) {
	if m.Store == job.Postgres {
		m.exec(`ANALYZE`)
	}
	for range m.Replicas {
		fleet = append(fleet, m.start(m.connect(manyConnections, ""), []registrar.Task{d.task(run)}))
	}
	return fleet
}

// watchBound measures a fleet that works on the backlog under a limit, and then stops it.
func (m *measurement) watchBound(limit string, run func(context.Context, mail) error) {
	fleet := m.startMailers(mailer{limit: limit}, run)
	time.Sleep(time.Second)
	c := m.over(m.Span)
	for _, r := range fleet {
		m.stop(r)
	}
	time.Sleep(time.Second) // Its last starts would count under the next limit.
	if m.Store == job.Postgres {
		m.report(limit+": queries a run", c.queries/c.runs())
	}
}

// boundByRate goes by the time from each start to the one that takes its place, so bursts at the ends do not count.
func (m *measurement) boundByRate() {
	m.fillBacklog(mailer{}, false, func(int) int { return 0 })
	for _, most := range []int{10, 500} {
		var mu sync.Mutex
		var starts []time.Time
		limit := fmt.Sprint(most, "/s")
		m.watchBound(limit, func(ctx context.Context, _ mail) error {
			mu.Lock()
			defer mu.Unlock()
			starts = append(starts, time.Now())
			return m.run(ctx)
		})
		var total time.Duration
		shortest := time.Hour
		for i, next := range starts[most:] {
			total += next.Sub(starts[i])
			shortest = min(shortest, next.Sub(starts[i]))
		}
		m.report(limit+": share of what it allows", float64(len(starts)-most)/total.Seconds())
		m.report(limit+": shortest period, ms", 1000*shortest.Seconds())
	}
}

func (m *measurement) boundByRuns() {
	const most, length = 8, 100 * time.Millisecond
	m.fillBacklog(mailer{}, false, func(int) int { return 0 })
	var mu sync.Mutex
	var starts []time.Time
	var inFlight, busy atomic.Int64
	limit := fmt.Sprint(most)
	m.watchBound(limit, func(ctx context.Context, _ mail) error {
		if inFlight.Add(1) > most {
			log.Fatalf("more than %d runs are in flight", most)
		}
		defer inFlight.Add(-1)
		began := time.Now()
		mu.Lock()
		starts = append(starts, began)
		mu.Unlock()
		time.Sleep(length/2 + rand.N(length))
		busy.Add(int64(time.Since(began)))
		return m.run(ctx)
	})
	// Each place is in use from its first run to the end of its last, which is half a run after the last start.
	span := starts[len(starts)-1].Sub(starts[0]) + length/2
	m.report(limit+": share of what it allows", float64(busy.Load())/float64(most*span))
}

// quiet has another process put a mail now and then, while the fleet works on one tenant's backlog and as
// many other tenants have a mail that is not due. Beside a herd, those mails are for a stated time too.
func (m *measurement) quiet(herd bool) {
	d := mailer{groupBy: "Tenant"}
	if !herd {
		m.fillMails(d, "idle-", must(trigger.After(24*time.Hour)), func(i int) int { return i + 1 })
	}
	m.fillBacklog(d, herd, func(int) int { return 0 })
	lags := make(chan float64, 1)
	m.startMailers(d, func(ctx context.Context, data mail) error {
		if data.Tenant == quietTenant {
			run, _ := scheduling.RunFrom(ctx)
			lags <- millisecondsSince(run.Scheduled)
		}
		time.Sleep(10 * time.Millisecond) // The backlog has to outlast the measurement.
		return m.run(ctx)
	})
	_, mails := m.startSender(d)
	var all []float64
	m.take()
	for began := time.Now(); time.Since(began) < m.Span; time.Sleep(rand.N(200 * time.Millisecond)) {
		due := must(trigger.After(0))
		if herd {
			due = must(trigger.At(time.Now().Add(200 * time.Millisecond)))
		}
		check(mails.Put(m.ctx, fmt.Sprint("quiet-", len(all)), due, mail{quietTenant}))
		select {
		case lag := <-lags:
			all = append(all, lag)
		case <-time.After(m.Limit):
			log.Fatalf("the quiet tenant's mail took more than %v; raise -limit", m.Limit)
		}
	}
	c := m.take()
	m.report("The quiet group's start lag, p50 ms", quantile(all, 0.5))
	m.report("The quiet group's start lag, most ms", slices.Max(all))
	m.report("The other's runs a second", c.runs()/c.seconds)
}
