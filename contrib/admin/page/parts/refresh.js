// The loop that keeps the page fresh, and what it says when it cannot.

const pageSize = 25;
const refreshEvery = 2000;
const slowAnswer = 8000;

// Of the latest refresh: its number, when it began if it is under way, and why it failed.
let refreshTurn = 0;
let askedAt = null;
let refreshFailure = null;
// Of the latest list: when it came by the browser's clock, its time, and the service's health.
let answered = null;
let refreshTimer;

async function refresh() {
  clearTimeout(refreshTimer);
  const turn = ++refreshTurn;
  askedAt = Date.now();
  const outcomes = await Promise.allSettled([refreshList(turn), refreshDetail(turn)]);
  if (turn !== refreshTurn) return;
  askedAt = null;
  refreshFailure = outcomes.find(outcome => outcome.reason)?.reason.message;
  showFreshness();
  // The wait starts after the answers, so that requests to a slow server do not pile up.
  refreshTimer = setTimeout(refreshIfLive, refreshEvery);
}

function refreshIfLive() {
  if ($('#live').checked && !document.hidden) refresh();
}

async function refreshList(turn) {
  const {task, ...filter} = view;
  const list = await call({api: 'tasks', size: pageSize, ...filter});
  const rows = await withFocusedRow(list.tasks, filter);
  if (turn !== refreshTurn) return;
  serverNow = Date.parse(list.now);
  answered = {at: Date.now(), now: list.now, unhealthy: list.unhealthy};
  guardPointer(() => {
    showFreshness();
    showAttention(list);
    showList(list, rows, filter);
  });
  if (!windowChosen) fitWindow(list.tasks);
  await showPanels(pagePanels, list);
}

// showFreshness runs every second, so that the age of old data is seen to grow.
function showFreshness() {
  const age = answered && `${clock(answered.now)}, ${span(Math.max(1000, Math.round((Date.now() - answered.at) / 1000) * 1000))} ago`;
  const failure = refreshFailure ?? (askedAt && Date.now() - askedAt > slowAnswer ? 'the service is not answering' : null);
  let warning = answered?.unhealthy && `The scheduler is not healthy: ${answered.unhealthy}`;
  if (failure) warning = answered ? `What is shown is stale: it is from ${age}. Since then, ${failure}.` : `The tasks could not be read: ${failure}.`;
  for (const banner of document.querySelectorAll('.freshness')) showText(banner, warning);
  document.body.classList.toggle('stale', !!failure);
  showText($('#as-of'), !$('#live').checked && age && `As of ${age}`);
}
