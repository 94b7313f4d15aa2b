package admin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func status(r *registrar.ScheduledTaskRegistrar, name string) scheduling.Status {
	task, _ := r.Find(name)
	return task.Status
}

func TestNamesAndErrorsStayText(t *testing.T) {
	names := []string{`<script>document.title = "taken"</script>`, "tenant/42#sync?a=1&b=%20+ü", "__proto__"}
	const message = `<img src=x onerror="document.title = 'taken'">`
	var tasks []registrar.Task
	for _, name := range names {
		tasks = append(tasks, idle(name, func(context.Context) error { return errors.New(message) }))
	}
	r := start(t, newRegistrar(), tasks...)
	p := open(t, serve(t, admin.NewHandler(r, anyone())))
	p.shows("#tasks .name", strings.Join(names, "|"))

	for i, name := range names {
		p.click(row(i+1) + "[data-verb=runNow]")
		p.shows("#toast", "Asked for a run of "+name)
		p.click(row(i+1) + "[data-verb=pause]")
		p.shows(row(i+1)+".badge", "paused")
		assert.Equal(t, scheduling.StatePaused, status(r, name).State)

		p.click(row(i+1) + ".name")
		p.shows("#detail-name", name)
		p.shows("#history pre", message)
		p.click("#close")
	}
	p.mentions("#errors pre", message)
	p.mentions("#errors .name", names[0])

	p.fill("#q", "/42#SYNC")
	p.shows("#tasks .name", names[1])
	require.NoError(t, p.Reload())
	require.NoError(t, p.WaitLoad())
	p.shows("#tasks .name", names[1])
	assert.Equal(t, "Scheduled tasks 1 0",
		p.eval(`() => [document.title, document.scripts.length, document.images.length].join(' ')`))
}

func TestEveryControl(t *testing.T) {
	const name = "Reports.Nightly"
	r := start(t, newRegistrar(), idle(name, func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	}))
	p := open(t, serve(t, admin.NewHandler(r, anyone())))

	p.click(row(1) + "[data-verb=pause]")
	p.shows(row(1)+".verbs button", "Run now|Resume")
	p.click(row(1) + "[data-verb=resume]")
	p.shows(row(1)+".badge", "scheduled")
	p.click(row(1) + "[data-verb=runNow]")
	p.shows(row(1)+".badge", "running")
	p.shows("#pools", "1 of 4 workers busy")
	p.click(row(1) + "[data-verb=interrupt]")
	p.shows(row(1)+".last span", "interrupted")

	p.click(row(1) + ".name")
	p.click("#detail [data-verb=reschedule]")
	p.shows("#preview", "every 1h")
	p.choose("#kind", "cron")
	p.fill("#value", "0 30 25 * * *")
	p.mentions("#preview", "hour 25")
	p.click("#reschedule button")
	p.mentions("#detail-note.alert", "hour 25")
	assert.Equal(t, trigger.KindFixedRate, status(r, name).Schedule.Kind)

	p.fill("#value", "0 30 2 29 2 *")
	p.fill("#zone", "europe/berlin")
	p.mentions("#preview", "(Europe/Berlin)")
	p.click("#reschedule button")
	p.mentions("#facts", `cron:"0 30 2 29 2 *"`)
	assert.Equal(t, "cron 0 30 2 29 2 * in Europe/Berlin", status(r, name).Schedule.String())

	p.click("#detail [data-verb=reschedule]")
	p.choose("#kind", "fixedDelay")
	p.fill("#value", "PT2H")
	p.click("#reschedule button")
	p.mentions("#facts", "2h after each run ends")

	p.click("#detail [data-verb=cancel]")
	p.click("#keep")
	assert.NotEqual(t, scheduling.StateCancelled, status(r, name).State)
	p.click("#detail [data-verb=cancel]")
	p.click("#confirm-cancel")
	p.shows("#detail-state", "cancelled")
	assert.Equal(t, scheduling.StateCancelled, status(r, name).State)
}

func TestReadOnlyAndRefused(t *testing.T) {
	r := start(t, newRegistrar(), idle("job", succeed))

	p := open(t, serve(t, admin.NewHandler(r)))
	p.shows("#read-only", "read-only")
	p.click(row(1) + ".name")
	p.shows("#history", "It has not run yet.")
	assert.Empty(t, p.text("[data-verb]"))

	p = open(t, serve(t, admin.NewHandler(r, admin.WithAuthorizer(func(*http.Request, admin.Action) bool { return false }))))
	p.click(row(1) + "[data-verb=pause]")
	p.mentions("#toast.alert", "not allowed")
	assert.Equal(t, scheduling.StateScheduled, status(r, "job").State)
}

func TestMounts(t *testing.T) {
	r := start(t, newRegistrar(), idle("job", succeed))
	h := admin.NewHandler(r, anyone())
	mux := http.NewServeMux()
	mux.Handle("/exact", h)
	mux.Handle("/deep/api/tasks/", h)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", h))
	mux.Handle("/bare", http.StripPrefix("/bare", h))
	url := serve(t, mux)
	for _, path := range []string{"/exact", "/deep/api/tasks/", "/stripped", "/bare"} {
		t.Run(path, func(t *testing.T) {
			require.NoError(t, r.Resume(t.Context(), "job"))
			p := open(t, url+path)
			p.click(row(1) + "[data-verb=pause]")
			p.shows(row(1)+".badge", "paused")
		})
	}
}

func TestAnotherOriginCannotControl(t *testing.T) {
	r := start(t, newRegistrar(), idle("job", succeed))
	h := admin.NewHandler(r, anyone())
	var arrived atomic.Bool
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Store(true)
		h.ServeHTTP(w, r)
	}))
	p := blank(t)
	p.visit(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>Another site") })))
	p.eval(`url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{"verb": "pause", "task": "job"}'}).catch(String)`, url+"/?api=control")
	assert.True(t, arrived.Load())
	assert.Equal(t, scheduling.StateScheduled, status(r, "job").State)
}

func TestLiveThroughAnOutage(t *testing.T) {
	r := start(t, newRegistrar())
	h := admin.NewHandler(r, anyone())
	var down atomic.Bool
	p := open(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
			return
		}
		h.ServeHTTP(w, r)
	})))
	p.shows("#empty", "No task is registered.")
	require.NoError(t, r.Add(idle("late", succeed)))
	require.NoError(t, p.find(row(1)+".name").Focus())

	down.Store(true)
	p.mentions("#offline", "502")
	down.Store(false)
	p.shows("#offline", "")
	assert.Equal(t, "late", p.eval(`() => document.activeElement.textContent`), "a refresh keeps the focus")
}

// shared stands for a scheduler whose records name a replica.
type shared struct{ *scheduling.PoolScheduler }

type sharedFuture struct{ scheduling.Controller }

func (s shared) Schedule(task scheduling.Task) (scheduling.Future, error) {
	future, err := s.PoolScheduler.Schedule(task)
	if err != nil {
		return nil, err
	}
	return sharedFuture{future.(scheduling.Controller)}, nil
}

func (f sharedFuture) Status() scheduling.Status {
	s := f.Controller.Status()
	s.Last.Replica = "web-2"
	return s
}

func (f sharedFuture) History(ctx context.Context) ([]scheduling.Record, error) {
	records, err := f.Controller.History(ctx)
	for i := range records {
		records[i].Replica = "web-2"
	}
	return records, err
}

func TestTimelineAndReplicas(t *testing.T) {
	pool, err := scheduling.NewPoolScheduler()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Shutdown(context.Background())) })
	r := newRegistrar()
	require.NoError(t, r.SetNamedScheduler("cluster", shared{pool}))
	start(t, r, registrar.FixedRateTask{Name: "job", Run: succeed, Period: 25 * time.Minute, Scheduler: "cluster"})

	p := open(t, serve(t, admin.NewHandler(r)))
	p.mentions(row(1)+".last small", "web-2")
	marks := func() string {
		return p.eval(`() => [...document.querySelectorAll('#tasks rect, #tasks circle')].map(mark => {
			const box = mark.getBoundingClientRect(), all = mark.ownerSVGElement.getBoundingClientRect();
			const minutes = ((box.x + box.width / 2 - all.x) / all.width - 0.5) * 120;
			return mark.classList + ' at ' + Math.round(minutes / 5) * 5;
		}).join(', ')`)
	}
	p.await("the marks", marks, func(got string) bool { return got == "good at 0, coming at 25, coming at 50" })
	p.shows("#axis span", "−1h|now|+1h")
	p.choose("#window", "600000")
	p.await("the marks", marks, func(got string) bool { return strings.HasPrefix(got, "good") && !strings.Contains(got, "coming") })
	p.click(row(1) + ".name")
	p.mentions("#history", "on web-2")
}

func TestFitsEveryScreenInBothSchemes(t *testing.T) {
	long := strings.Repeat("VeryLongName", 12)
	r := start(t, newRegistrar(), registrar.FixedRateTask{Name: long, Period: time.Hour, Run: func(context.Context) error { panic(long) }})
	p := open(t, serve(t, admin.NewHandler(r, anyone())))
	p.mentions("#errors", long)
	p.click(row(1) + ".name")
	p.click("#history summary")
	p.mentions("#history details pre", "page_test.go")
	p.click("#detail [data-verb=reschedule]")

	for _, width := range []int{320, 700, 1100, 1920} {
		p.resize(width, 800)
		assert.Empty(t, p.eval(`() => [...document.querySelectorAll('html, dialog, .card, td')]
			.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.tagName + '.' + e.className).join()`), "too wide at %d", width)
	}
	background := func(scheme string) string {
		features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		require.NoError(t, proto.EmulationSetEmulatedMedia{Features: features}.Call(p))
		return p.eval(`() => getComputedStyle(document.body).backgroundColor`)
	}
	assert.NotEqual(t, background("light"), background("dark"))
}

func TestTenThousandTasks(t *testing.T) {
	tasks := make([]registrar.Task, 10_000)
	for i := range tasks {
		tasks[i] = idle(fmt.Sprintf("tenant-%04d", i), succeed)
	}
	r := start(t, newRegistrar(), tasks...)
	require.NoError(t, r.Pause(t.Context(), "tenant-7777"))
	p := open(t, serve(t, admin.NewHandler(r, anyone())))
	p.shows("#range", "1–25 of 10,000")
	t.Logf("rows were on screen within %s ms of the navigation", p.eval(`() => performance.now().toFixed()`))
	assert.Equal(t, "25", p.eval(`() => String(document.querySelectorAll('#tasks tbody tr').length)`))

	t.Logf("a turn of the page took %s ms, the median of 11", p.eval(`async () => {
		const times = [];
		while (times.length < 11) {
			const start = performance.now();
			document.querySelector('#following').click();
			await new Promise(done => new MutationObserver(done).observe(document.querySelector('#range'), {childList: true}));
			await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
			times.push(performance.now() - start);
		}
		return times.sort((a, b) => a - b)[5].toFixed();
	}`))
	p.shows(row(1)+".name", "tenant-0275")
	p.click("#previous")
	p.shows("#range", "251–275 of 10,000")

	p.fill("#q", "nant-77")
	p.shows("#range", "1–25 of 100")
	p.click("#states [data-state=paused]")
	p.shows("#tasks .name", "tenant-7777")
	p.fill("#q", "nothing")
	p.shows("#empty", "No task matches the filter.")
}
