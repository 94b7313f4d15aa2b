// The loop that keeps the page fresh, and what it says when it cannot.

const refreshEvery = 2000;
const slowAnswer = 8000;

// shown is the latest answer for this task, instance or list: its data, the view that asked for it, and when it came.
let shown = null;
let live = true;
// Of the latest refresh: its number, when it began if it is under way, and why it failed.
let refreshTurn = 0;
let askedAt = null;
let refreshFailure = null;
let refreshTimer;

const screen = () => view.task && view.key ? instanceScreen : view.task ? taskScreen : listScreen;

async function refresh() {
  clearTimeout(refreshTimer);
  const turn = ++refreshTurn, asked = view;
  askedAt = Date.now();
  const [data, failure] = await screen().load(asked, shown?.data).then(data => [data], failure => [null, failure]);
  if (turn !== refreshTurn) return;
  const same = shown?.view === asked;
  [askedAt, refreshFailure] = [null, failure];
  if (data) [shown, serverNow] = [{data, view: asked, at: Date.now()}, Date.parse(data.now)];
  if (failure?.status === 404) shown = null;
  render(same);
  // The wait starts after the answers, so that requests to a slow server do not pile up.
  refreshTimer = setTimeout(refreshIfLive, refreshEvery);
}

function refreshIfLive() {
  if (live && !document.hidden) refresh();
}

// staleness says why what is shown is not current, or gives nothing.
const staleness = () => refreshFailure?.message ?? (askedAt && Date.now() - askedAt > slowAnswer && 'the service is not answering');

// render is steady unless it shows what the person has just asked for.
function render(steady = true) {
  zone = shown?.data.zone;
  document.title = dotted(view.key, view.task, 'Scheduled tasks');
  const draw = keeping => patch($('#page'), [
    topBar(shown?.data ?? {}),
    h('main', {class: shown && staleness() && 'stale'}, warnings(), screen().render(shown?.data, shown?.view)),
  ], keeping);
  if (steady) return steadily(draw);
  $('#page').style.padding = '';
  keepingFocus(draw);
}

const dataAge = () => `${clock(shown.data.now)}, ${span(Math.max(1, Math.round((Date.now() - shown.at) / 1000)) * 1000)} ago`;

function topBar({readOnly, pools = []}) {
  const toggle = () => {
    live = !live;
    render();
    refreshIfLive();
  };
  return h('header',
    h('a.brand', {href: linkTo()}, 'Scheduled tasks'),
    readOnly && h('span.tag#read-only', 'read-only'),
    h('span.muted#pools', {class: !live && 'frozen'}, !live && shown ? `As of ${dataAge()}` : dotted(...pools.map(({scheduler, active, size}) =>
      `${scheduler ? `${scheduler}: ` : ''}${active} of ${plural(size, 'worker')} busy`))),
    h('label.switch', h('input#live', {type: 'checkbox', checked: live, onchange: toggle}), 'Live'));
}

function warnings() {
  const {unhealthy, withheld} = shown?.data ?? {}, failure = staleness();
  let warning = unhealthy && `The scheduler is not healthy: ${unhealthy}`;
  if (failure) warning = shown ? `What is shown is stale: it is from ${dataAge()}. Since then, ${failure}.` : `This could not be read: ${failure}.`;
  return [
    warning && h('p.alert#offline', {role: 'alert'}, warning),
    withheld && h('p.muted#withheld', 'Error texts, logs, keys and the reasons of pauses are withheld. To see them, give the handler ', h('code', 'admin.WithReadAuthorizer'), '.'),
  ];
}
