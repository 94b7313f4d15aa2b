package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A mail's key is its tenant, a slash and a number.
type mail struct{ Tenant string }

type mailsTask = registrar.InstancesTask[mail]

// mails is a method of instances with groups, on one replica.
type mails struct {
	scheduling.Instances[mail]
	service
	definition mailsTask
}

// mails starts a method that is grouped by tenant, unless groupBy is "-", together with any tasks.
func (r *replica) mails(limit, groupBy string, run body, tasks ...task) *mails {
	r.fleet.Helper()
	m := &mails{service: service{registrar.New(), r.fleet}}
	m.definition = mailsTask{
		Name: "mails", Instances: &m.Instances, GroupBy: strings.TrimPrefix(groupBy, "-"), Policy: policy{Limit: limit},
		Run: func(ctx context.Context, _ mail) error { return run(ctx) },
	}
	r.fleet.ok(m.Add(m.definition))
	r.fleet.ok(r.tryToServe(m.service, tasks...))
	return m
}

func (m *mails) send(tenant string, count int, when trigger.Trigger) {
	m.fleet.Helper()
	specs := make([]scheduling.InstanceSpec[mail], count)
	for i := range specs {
		specs[i] = scheduling.InstanceSpec[mail]{Key: fmt.Sprintf("%s/%04d", tenant, i), Trigger: when, Data: mail{tenant}}
	}
	m.fleet.ok(m.PutAll(m.fleet.Context(), specs))
}

func (m *mails) reload(limit, groupBy string) {
	m.fleet.Helper()
	m.definition.Policy.Limit, m.definition.GroupBy = limit, groupBy
	m.fleet.ok(m.Update(m.fleet.Context(), m.definition))
}

func (s service) awaitLimited(name string, want scheduling.LimitWait) {
	s.fleet.Helper()
	s.await(name, func(a *assert.Assertions, status scheduling.Status) { a.Equal(want, status.Limited) })
}

func tenantOf(r scheduling.Run) string {
	tenant, _, _ := strings.Cut(r.Key, "/")
	return tenant
}

func ofTenant(tenant string) func(run) bool {
	return func(r run) bool { return tenantOf(r.Run) == tenant }
}

// A meter finds the most runs that were in flight at once: of all, and of any one tenant.
type meter struct {
	mu              sync.Mutex
	inFlight        map[string]int
	all             int
	most, mostOfOne int
}

func (m *meter) around(b body) body {
	return func(ctx context.Context) error {
		m.add(tenantOf(runOf(ctx)), 1)
		defer m.add(tenantOf(runOf(ctx)), -1)
		return b(ctx)
	}
}

func (m *meter) add(tenant string, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inFlight == nil {
		m.inFlight = map[string]int{}
	}
	m.inFlight[tenant] += n
	m.all += n
	m.most, m.mostOfOne = max(m.most, m.all), max(m.mostOfOne, m.inFlight[tenant])
}

func (m *meter) peaks() (all, ofOne int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.most, m.mostOfOne
}

// mostWithin gives the most of the runs that began within any stretch of that length.
func mostWithin(runs []run, length time.Duration) (most int) {
	starts := each(runs, func(r run) time.Time { return r.Start })
	slices.SortFunc(starts, time.Time.Compare)
	for first, last := 0, 0; last < len(starts); last++ {
		for starts[last].Sub(starts[first]) >= length {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// several starts three replicas of a shared scheduler, or one of a pool.
func (f *fleet) several() []*replica {
	replicas := []*replica{f.start()}
	if f.Shared {
		replicas = append(replicas, f.start(), f.start())
	}
	return replicas
}
