package admin_test

import (
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"
)

// aim gives the middle of an element that can be clicked, or null. Until the test looks at
// window.shot again, it keeps the pointer's events from any other that comes to that place.
const aim = `selector => {
	const target = document.querySelector(selector);
	if (!target?.checkVisibility({visibilityProperty: true}) || target.ariaDisabled === 'true') return null;
	// A person does not click a button in the moment that it changes, and the page would not take it.
	if (performance.now() - Math.max(target.changedAt ?? -Infinity, target.movedAt ?? -Infinity) < 600) return null;
	const middle = () => {
		const {x, y, width, height} = target.getBoundingClientRect();
		return {x: x + width / 2, y: y + height / 2};
	};
	const uncovered = () => target.contains(document.elementFromPoint(middle().x, middle().y));
	if (!uncovered()) target.scrollIntoView({block: 'center'});
	if (!uncovered()) return null;

	const shot = window.shot = Object.assign(new AbortController(), {hit: false});
	for (const type of ['mousedown', 'mouseup', 'click']) addEventListener(type, event => {
		if (shot.hit) return;
		if (target.contains(event.target)) return shot.hit = type === 'click' && !event.defaultPrevented;
		event.preventDefault();
		event.stopImmediatePropagation();
	}, {capture: true, signal: shot.signal});
	return middle();
}`

// A shot is where and when the mouse was clicked.
type shot struct {
	proto.Point
	at time.Time
}

// click clicks an element once, with the mouse. A refresh may move, replace or disable it while
// the mouse is on its way, so it aims again after a miss.
func (p tab) click(selector string) (s shot) {
	p.t.Helper()
	p.await("a click on "+selector, func() string {
		middle, err := p.Timeout(patience).Eval(aim, selector)
		require.NoError(p.t, err)
		if middle.Value.Nil() {
			return "nothing to click"
		}
		s = shot{proto.Point{X: middle.Value.Get("x").Num(), Y: middle.Value.Get("y").Num()}, time.Now()}
		p.fire(s, 1)
		return p.eval(`() => (shot.abort(), shot.hit ? 'a hit' : 'a miss')`)
	}, func(got string) bool { return got == "a hit" })
	return s
}

// clickTwice is a double click that is slow enough for the page to change in between. The page is
// told that time, even if a stall makes it longer.
func (p tab) clickTwice(selector string) {
	p.t.Helper()
	const between = 150 * time.Millisecond
	first := p.click(selector)
	time.Sleep(between)
	p.fire(shot{first.Point, first.at.Add(between)}, 2)
}

func (p tab) fire(s shot, count int) {
	p.t.Helper()
	for _, event := range []proto.InputDispatchMouseEvent{
		{Type: proto.InputDispatchMouseEventTypeMouseMoved},
		{Type: proto.InputDispatchMouseEventTypeMousePressed, Button: proto.InputMouseButtonLeft, ClickCount: count},
		{Type: proto.InputDispatchMouseEventTypeMouseReleased, Button: proto.InputMouseButtonLeft, ClickCount: count},
	} {
		event.X, event.Y, event.Timestamp = s.X, s.Y, proto.TimeSinceEpoch(float64(s.at.UnixMicro())/1e6)
		require.NoError(p.t, event.Call(p.Timeout(patience)))
	}
}

// rest puts the pointer on an element, and leaves it there.
func (p tab) rest(selector string) (s shot) {
	p.t.Helper()
	p.await("the pointer on "+selector, func() string {
		middle, err := p.Timeout(patience).Eval(aim, selector)
		require.NoError(p.t, err)
		s.Point = proto.Point{X: middle.Value.Get("x").Num(), Y: middle.Value.Get("y").Num()}
		return p.eval(`() => String(window.shot?.abort())`) + middle.Value.JSON("", "")
	}, func(got string) bool { return got != "undefinednull" })
	require.NoError(p.t, proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: s.X, Y: s.Y}.Call(p))
	return s
}

// press sends a key to whatever has the focus, once that is ready for it.
func (p tab) press(key input.Key) {
	p.t.Helper()
	p.await("the focused control to be ready", func() string {
		return p.eval(`() => String(document.activeElement.ariaDisabled === 'true' || performance.now() - document.activeElement.changedAt < 600)`)
	}, func(got string) bool { return got == "false" })
	require.NoError(p.t, p.Keyboard.Type(key))
}

// tabTo presses Tab until the focus has that text, and gives the number of presses.
func (p tab) tabTo(text string) (presses int) {
	p.t.Helper()
	for ; p.focused() != text; presses++ {
		require.Less(p.t, presses, 50, "Tab does not reach %q", text)
		require.NoError(p.t, p.Keyboard.Type(input.Tab))
	}
	return presses
}

func (p tab) focuses(text string) {
	p.t.Helper()
	p.await("the focus to be on "+text, p.focused, func(got string) bool { return got == text })
}

// answer clicks the last button of the question that is open, once it has that text.
func (p tab) answer(text string) {
	p.t.Helper()
	p.shows(".answer:last-child:not([aria-disabled])", text)
	p.click(".answer:last-child")
}
