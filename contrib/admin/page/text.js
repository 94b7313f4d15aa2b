// The scripts in this folder are joined into one module. Text from the server
// reaches the document through textContent only.

const $ = (selector, root = document) => root.querySelector(selector);

function element(tag, className = '', text = '') {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

// setText leaves equal text alone, so that a refresh keeps the selection.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// syncChildren gives parent one child for each item, and keeps the child of a key
// that it had before: a refresh must not take away the focus, or a click.
function syncChildren(parent, items, keyOf, create, update = () => {}) {
  const old = new Map([...parent.children].map(child => [child.key, child]));
  const children = items.map(item => {
    const key = keyOf(item);
    const child = old.get(key) ?? Object.assign(create(item), {key});
    update(child, item);
    return child;
  });
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

// call asks the handler that served the page. The address is built on the origin,
// because fetch refuses one with a user and password in it.
async function call(query, command) {
  const response = await fetch(`${location.origin}${location.pathname}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(20000),
    ...command && {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(command)},
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) throw new Error(answer?.error ?? `unexpected answer, with HTTP status ${response.status}`);
  return answer;
}

// serverNow is the time of the latest list: the browser's clock may be wrong.
let serverNow = Date.now();

const count = n => n.toLocaleString('en');

function span(ms) {
  if (ms < 1) return '<1ms';
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${+(ms / 1000).toFixed(1)}s`;
  const s = Math.round(ms / 1000);
  const parts = [[Math.floor(s / 86400), 'd'], [Math.floor(s / 3600) % 24, 'h'], [Math.floor(s / 60) % 60, 'm'], [s % 60, 's']];
  const first = parts.findIndex(([n]) => n > 0);
  return parts.slice(first, first + 2).filter(([n]) => n > 0).map(part => part.join('')).join(' ');
}

function relative(time) {
  const seconds = Math.round((Date.parse(time) - serverNow) / 1000);
  if (Number.isNaN(seconds)) return 'far off';
  if (seconds === 0) return 'now';
  return seconds > 0 ? `in ${span(seconds * 1000)}` : `${span(-seconds * 1000)} ago`;
}

const timeOnly = {hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23'};
const formats = {
  today: new Intl.DateTimeFormat(undefined, timeOnly),
  near: new Intl.DateTimeFormat(undefined, {month: 'short', day: 'numeric', ...timeOnly}),
  full: new Intl.DateTimeFormat(undefined, {weekday: 'short', year: 'numeric', month: 'short', day: 'numeric', timeZoneName: 'short', ...timeOnly}),
};

// clock gives a time in the browser's zone.
function clock(time, format) {
  const date = new Date(time);
  if (Number.isNaN(+date)) return time;
  format ??= date.toDateString() === new Date(serverNow).toDateString() ? 'today' : 'near';
  return formats[format].format(date);
}

const outcomeWords = outcome => outcome === 'timedOut' ? 'timed out' : outcome;
const toneOf = outcome => ({succeeded: 'good', dropped: 'warn'})[outcome] ?? 'bad';
const zoneWords = zone => zone === 'Local' ? 'server time' : zone;
const scheduleWords = ({words, zone}) => zone ? `${words} (${zoneWords(zone)})` : words;

function showState(badge, task) {
  setText(badge, task.active > 1 ? `${task.state} ×${task.active}` : task.state);
  badge.className = `badge ${({running: 'busy', retrying: 'warn', paused: 'warn', scheduled: 'good'})[task.state] ?? ''}`;
}

function recordWords(record) {
  if (record.outcome === 'dropped') {
    const why = {misfire: 'a run was slow or late', maxLateness: 'too late to start', paused: 'the task was paused'};
    return `${count(record.count ?? 1)} not run: ${why[record.reason] ?? record.reason}`;
  }
  return [
    `took ${span(record.durationMs)}`,
    record.latenessMs >= 50 && `${span(record.latenessMs)} late`,
    record.attempt > 1 && `attempt ${record.attempt}`,
    record.manual && 'on request',
    record.replica && `on ${record.replica}`,
  ].filter(Boolean).join(' · ');
}

// recordsOf falls back on the last run, for a scheduler that keeps no history.
const recordsOf = task => task.history ?? (task.last ? [task.last] : []);

const doneWords = {
  pause: 'Paused', resume: 'Resumed', runNow: 'Asked for a run of',
  reschedule: 'Rescheduled', interrupt: 'Interrupted', cancel: 'Cancelled',
};

// control sends a command, says in note how it went, and reports whether it worked.
async function control(command, note) {
  let failure;
  await call({api: 'control'}, command).catch(error => failure = error);
  note.textContent = failure ? failure.message : `${doneWords[command.verb]} ${command.task}`;
  note.className = failure ? 'alert' : 'notice';
  note.hidden = false;
  refresh();
  return !failure;
}
