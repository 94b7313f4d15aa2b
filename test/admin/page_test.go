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

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestNamesAndErrorsStayText(t *testing.T) {
	t.Parallel()
	names := []string{`<script>document.title = "taken"</script>`, "tenant/42#sync?a=1&b=%20+ü", "__proto__"}
	const message = `<img src=x onerror="document.title = 'taken'">`
	var tasks []registrar.Task
	for _, name := range names {
		tasks = append(tasks, idle(name, func(context.Context) error { return errors.New(message) }))
	}
	r := start(t, newRegistrar(), tasks...)
	p := open(t, serve(t, admin.NewHandler(r, anyReader(), anyone())))
	p.shows("#tasks .name", strings.Join(names, "|"))

	for i, name := range names {
		require.NoError(t, r.RunNow(t.Context(), name))
		p.click(row(i+1) + "[data-verb=pause]")
		p.says("Paused " + name)
		assert.Equal(t, scheduling.StatePaused, status(r, name).State)

		p.click(row(i+1) + ".name")
		p.shows("h1", name)
		p.shows("#runs pre", message)
		require.NoError(t, p.NavigateBack())
		p.focuses(name)
	}
	p.mentions("#attention code", message)
	p.mentions("#attention .name", names[0])

	p.fill("#q", "/42#SYNC")
	p.shows("#tasks .name", names[1])
	p.reload()
	p.shows("#tasks .name", names[1])
	assert.Equal(t, "Scheduled tasks 1 0",
		p.eval(`() => [document.title, document.scripts.length, document.images.length].join(' ')`))
}

func TestAReaderWhoMayNotControl(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	s.beforeControl = func(admin.Action) bool { return false }
	s.add(idle("job", succeed))
	p := s.open("")
	p.click(row(1) + "[data-verb=pause]")
	p.mentions("#messages", "Could not pause job: you are not allowed")
	assert.Equal(t, scheduling.StateScheduled, status(s.other, "job").State)
	p.click("#messages button")
	p.shows("#messages p", "")

	p = open(t, serve(t, admin.NewHandler(s.other)))
	p.mentions("#withheld", "admin.WithReadAuthorizer")
	p.shows("#read-only", "read-only")
	p.click(row(1) + ".name")
	p.shows("#runs .note", "It has not run yet.")
	assert.Empty(t, p.text("[data-verb]"))
}

func TestMounts(t *testing.T) {
	t.Parallel()
	r := start(t, newRegistrar(), idle("job", succeed))
	h := admin.NewHandler(r, anyReader(), anyone())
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
			p.shows(row(1)+".status", "paused")
		})
	}
}

func TestAnotherOriginCannotControl(t *testing.T) {
	t.Parallel()
	r := start(t, newRegistrar(), idle("job", succeed))
	h := admin.NewHandler(r, anyReader(), anyone())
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

func TestTimelineAndReplicas(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	s.add(registrar.FixedRateTask{Name: "job", Run: succeed, Period: 25 * time.Minute})
	p := open(t, s.url)
	p.shows(row(1)+".last div", "succeeded")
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
	p.mentions("#runs", "on web-")
}

func TestFitsEveryScreenInBothSchemes(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("VeryLongName", 12)
	r := start(t, newRegistrar(), registrar.FixedRateTask{Name: long, Period: time.Hour, Run: func(context.Context) error { panic(long) }})
	p := open(t, serve(t, admin.NewHandler(r, anyReader(), anyone())))
	p.mentions("#attention", long)
	p.fits()
	p.click(row(1) + ".name")
	p.mentions("#trouble", long)
	assert.LessOrEqual(t, p.tabTo("Stack"), 6)
	p.press(input.Enter)
	p.mentions("#trouble .stack pre", "page_test.go")
	p.click(verb("reschedule"))
	p.fits()

	background := func(scheme string) string {
		features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		require.NoError(t, proto.EmulationSetEmulatedMedia{Features: features}.Call(p))
		return p.eval(`() => getComputedStyle(document.body).backgroundColor`)
	}
	assert.NotEqual(t, background("light"), background("dark"))
}

func TestTenThousandTasks(t *testing.T) {
	t.Parallel()
	tasks := make([]registrar.Task, 10_000)
	for i := range tasks {
		tasks[i] = idle(fmt.Sprintf("tenant-%04d", i), succeed)
	}
	r := start(t, newRegistrar(), tasks...)
	require.NoError(t, r.Pause(t.Context(), "tenant-7777"))
	p := open(t, serve(t, admin.NewHandler(r, anyReader(), anyone())))
	p.shows("#range", "1–25 of 10,000")
	t.Logf("rows were on screen within %s ms of the navigation", p.eval(`() => performance.now().toFixed()`))
	assert.Equal(t, "25", p.eval(`() => String(document.querySelectorAll('#tasks tbody tr').length)`))

	turns := 1
	if testing.Verbose() { // Nobody sees the figure otherwise.
		turns = 11
	}
	t.Logf("a turn of the page took %s ms, the median of %d", p.eval(`async turns => {
		const times = [];
		while (times.length < turns) {
			const start = performance.now();
			document.querySelector('#following').click();
			await new Promise(done => new MutationObserver(done).observe(document.querySelector('#range'), {characterData: true, subtree: true}));
			await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
			times.push(performance.now() - start);
		}
		return times.sort((a, b) => a - b)[turns >> 1].toFixed();
	}`, turns), turns)
	p.shows(row(1)+".name", fmt.Sprintf("tenant-%04d", 25*turns))
	p.click("#previous")
	p.shows("#range", fmt.Sprintf("%d–%d of 10,000", 25*turns-24, 25*turns))

	p.fill("#q", "Tenant-77*")
	p.shows("#range", "1–25 of 100")
	p.click("#states [data-state=paused]")
	p.shows("#tasks .name", "tenant-7777")
	p.fill("#q", "nothing")
	p.shows("#empty", "No task matches the filter.")
}
