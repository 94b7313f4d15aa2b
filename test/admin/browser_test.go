// Package admin_test drives the admin page in Chromium.
package admin_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

const patience = 60 * time.Second

// The tests share one browser, because it is slow to start.
var (
	chromium    = sync.OnceValues(launch)
	stopBrowser = func() {}
)

func TestMain(m *testing.M) {
	defer func() { stopBrowser() }()
	defer func() { stopPostgres() }()
	// The tests mostly wait for the page's next refresh, so more of them can run than there are cores.
	_ = flag.Set("test.parallel", "4")
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the tasks fail on purpose
	m.Run()
}

func launch() (*rod.Browser, error) {
	bin, err := servers.Find("chromium", "chromium")
	if err != nil {
		return nil, err
	}
	l := launcher.New().Bin(bin).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-sync").
		Set("disable-background-networking").Set("disable-component-update")
	url, err := l.Launch()
	if err != nil {
		return nil, err
	}
	stopBrowser = func() {
		l.Kill()
		l.Cleanup()
	}
	browser := rod.New().ControlURL(url).NoDefaultDevice()
	return browser, browser.Connect()
}

// A tab is a page that fails its test on a script error, a breach of its content
// security policy, or a request for anything but its own address.
type tab struct {
	*rod.Page
	t *testing.T
}

func open(t *testing.T, url string) tab {
	t.Helper()
	p := blank(t)
	own, _, _ := strings.Cut(url, "#")
	ctx, cancel := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	watching.Go(p.Context(ctx).EachEvent(
		func(e *proto.RuntimeExceptionThrown) { t.Errorf("script error: %+v", e.ExceptionDetails.Exception) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				t.Errorf("refused by the browser: %s", e.Entry.Text)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			base, _, _ := strings.Cut(e.Request.URL, "?")
			if strings.TrimSuffix(base, "/") != strings.TrimSuffix(own, "/") && !strings.HasPrefix(base, "data:") && base != "about:blank" {
				t.Errorf("the page loaded %s", e.Request.URL)
			}
		},
	))
	t.Cleanup(func() {
		cancel()
		watching.Wait()
	})
	p.visit(url)
	return p
}

func blank(t *testing.T) tab {
	t.Helper()
	browser, err := chromium()
	servers.Need(t, err)
	page, err := browser.Page(proto.TargetCreateTarget{NewWindow: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, page.Close()) })
	p := tab{page, t}
	p.resize(1360, 900)
	// Tests run side by side, and each page must think that it is the one in front.
	require.NoError(t, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(p))
	require.NoError(t, proto.EmulationSetTimezoneOverride{TimezoneID: "America/New_York"}.Call(p))
	_, err = p.EvalOnNewDocument(`window.toasts = new Set();
		new MutationObserver(() => toasts.add(document.querySelector('#toast')?.textContent)).observe(document, {subtree: true, childList: true, characterData: true})`)
	require.NoError(t, err)
	return p
}

// says waits for a message. That shows only for a few seconds, so it looks at all that there have been.
func (p tab) says(want string) {
	p.t.Helper()
	p.await("the message "+want, func() string { return p.eval(`() => [...toasts].join('|')`) }, func(got string) bool { return strings.Contains(got, want) })
}

func (p tab) visit(url string) {
	p.t.Helper()
	require.NoError(p.t, p.Timeout(patience).Navigate(url))
	require.NoError(p.t, p.Timeout(patience).WaitLoad())
}

func (p tab) resize(width, height int) {
	p.t.Helper()
	require.NoError(p.t, p.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}))
}

// fits checks that nothing is too wide at any size of screen, and that a finger can hit each button on a phone.
func (p tab) fits() {
	p.t.Helper()
	for _, width := range []int{1920, 1150, 720, 320} {
		p.resize(width, 900)
		assert.Empty(p.t, p.eval(`() => [...document.querySelectorAll('html, dialog, .card, td')]
			.filter(e => e.scrollWidth > e.clientWidth + 4).map(e => e.tagName + '#' + e.id + '.' + e.className).join()`), "too wide at %d", width)
	}
	assert.Empty(p.t, p.eval(`() => [...document.querySelectorAll('button, select, summary, .chip')]
		.filter(e => e.checkVisibility() && e.offsetHeight < 44).map(e => e.textContent).join()`), "too small for a finger")
	p.resize(1360, 900)
}

func (p tab) reload() {
	p.t.Helper()
	address := p.eval(`() => location.href`)
	p.visit("about:blank")
	p.visit(address)
}

func (p tab) eval(js string, args ...any) string {
	p.t.Helper()
	result, err := p.Timeout(patience).Eval(js, args...)
	require.NoError(p.t, err)
	return result.Value.Str()
}

// text gives the text of each visible element that matches, joined by "|".
func (p tab) text(selector string) string {
	p.t.Helper()
	return p.eval(`s => [...document.querySelectorAll(s)]
		.filter(e => e.checkVisibility({visibilityProperty: true})).map(e => e.textContent).join('|')`, selector)
}

func (p tab) await(what string, read func() string, ok func(string) bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got := read()
		if ok(got) {
			return
		}
		require.True(p.t, time.Now().Before(deadline), "waited for %s, and last saw %q", what, got)
	}
}

func (p tab) shows(selector, want string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s to be %q", selector, want), func() string { return p.text(selector) },
		func(got string) bool { return got == want })
}

func (p tab) mentions(selector, want string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s to contain %q", selector, want), func() string { return p.text(selector) },
		func(got string) bool { return strings.Contains(got, want) })
}

func (p tab) matches(selector, pattern string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s to match %q", selector, pattern), func() string { return p.text(selector) }, regexp.MustCompile(pattern).MatchString)
}

// refresh spares a test the wait for the page's next refresh.
func (p tab) refresh() { p.eval(`() => document.dispatchEvent(new Event('visibilitychange'))`) }

func (p tab) focused() string { return p.eval(`() => document.activeElement.textContent`) }

func (p tab) find(selector string) *rod.Element {
	p.t.Helper()
	e, err := p.Timeout(patience).Element(selector)
	require.NoError(p.t, err, selector)
	require.NoError(p.t, e.WaitVisible(), selector)
	return e
}

func (p tab) fill(selector, text string) {
	p.t.Helper()
	e := p.find(selector)
	require.NoError(p.t, e.SelectAllText())
	require.NoError(p.t, e.Input(text))
}

func (p tab) choose(selector, value string) {
	p.t.Helper()
	require.NoError(p.t, p.find(selector).Select([]string{fmt.Sprintf("[value=%q]", value)}, true, rod.SelectorTypeCSSSector))
}

// verb finds the button of a control in the heading of a task or an instance.
func verb(name string) string { return "#verbs [data-verb=" + name + "]" }

func row(n int) string { return fmt.Sprintf("#tasks tbody tr:nth-child(%d) ", n) }
