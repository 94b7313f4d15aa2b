// A live page changes by itself. This file sees that a click or a key still acts on what the person saw.

// reactionTime is how long a button that has moved, or changed its meaning, takes no click.
const reactionTime = 600;

let pointer = null;
onpointermove = onpointerdown = event => pointer = event.pointerType === 'touch' ? null : [event.clientX, event.clientY];
document.documentElement.onpointerleave = () => pointer = null;

const controlAtPointer = () => pointer && document.elementFromPoint(...pointer)?.closest('main :is(a, button, summary, input, select)');

const isBeingRead = item => !!$(':focus-visible, details[open]:not(.live)', item) || !getSelection().isCollapsed && item.contains(getSelection().anchorNode);

// steadily makes a change that nobody asked for. What is under the pointer stays there, and so does the focus.
function steadily(change) {
  const place = button => {
    const {x, y} = button.getBoundingClientRect();
    return {x, y, meaning: button.dataset.verb};
  };
  const buttons = () => [...document.querySelectorAll('main [data-verb]')];
  const before = new Map(buttons().map(button => [button, place(button)]));
  const anchor = controlAtPointer() ?? null, top = anchor && place(anchor).y;

  keepingFocus(() => change({aimedAt: anchor, isInUse: item => item.contains(anchor) || isBeingRead(item)}));
  if (anchor?.isConnected) shiftPage(() => place(anchor).y - top);
  else $('#page').style.padding = '';

  for (const button of buttons()) {
    const was = before.get(button), now = place(button);
    if (was?.meaning !== now.meaning) button.changedAt = performance.now();
    else if (Math.hypot(was.x - now.x, was.y - now.y) > 2) button.movedAt = performance.now();
  }
}

// shiftPage scrolls until drift gives zero. Where the page is too short for that, it lends it some room.
function shiftPage(drift) {
  if (Math.abs(drift()) < 1) return;
  scrollBy(0, drift());
  const {style} = $('#page'), left = drift();
  if (left <= -1) style.paddingTop = `${parseFloat(style.paddingTop || 0) - left}px`;
  if (left >= 1) style.paddingBottom = `${parseFloat(style.paddingBottom || 0) + left + innerHeight}px`;
  scrollBy(0, drift());
}

// keepingFocus gives the focus of a control that has gone to the part of the page that it was in, and never to another control.
function keepingFocus(change) {
  const focused = document.activeElement, around = [];
  for (let node = focused; node && node !== document.body; node = node.parentElement) around.push(node);
  change();
  if (!focused.isConnected) focusPart(around.find(node => node.isConnected));
}

function focusPart(part) {
  part?.setAttribute('tabindex', -1);
  part?.focus({preventScroll: true});
}

addEventListener('click', event => {
  const button = event.target.closest('[data-verb], dialog button');
  if (!button) return;
  const recently = time => performance.now() - time < reactionTime;
  const unseen = recently(button.changedAt) || event.detail > 0 && recently(button.movedAt);
  // The second click of a double click lands on whatever the first put there.
  if (unseen || event.detail > 1 || button.ariaDisabled === 'true' || button.closest('.left')) {
    event.preventDefault();
    event.stopPropagation();
    if (unseen && event.detail < 2) say('That button had only just changed or moved, so nothing was done.');
  }
}, true);

// A key that is held down is one press.
addEventListener('keydown', event => event.repeat && event.key === 'Enter' && event.preventDefault(), true);
