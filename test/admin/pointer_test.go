package admin_test

import (
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"
)

// aim gives the middle of an element that can be clicked, or null. Until the test looks at
// window.shot again, it keeps the pointer's events from any other that comes to that place.
const aim = `selector => {
	const target = document.querySelector(selector);
	if (!target?.checkVisibility({visibilityProperty: true}) || target.disabled) return null;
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
		if (target.contains(event.target)) return shot.hit = type === 'click';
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
