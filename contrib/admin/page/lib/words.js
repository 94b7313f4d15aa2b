// Times, durations and states in words.

// serverNow is the time of the latest answer: the browser's clock may be wrong.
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

const timeOnly = {hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23', timeZoneName: 'short'};
const fullTime = {weekday: 'short', year: 'numeric', month: 'short', day: 'numeric', ...timeOnly};
const formats = {
  today: new Intl.DateTimeFormat(undefined, timeOnly),
  near: new Intl.DateTimeFormat(undefined, {month: 'short', day: 'numeric', ...timeOnly}),
  full: new Intl.DateTimeFormat(undefined, fullTime),
};

// clock gives a time in the browser's zone, and names that zone.
function clock(time, format) {
  const date = new Date(time);
  if (Number.isNaN(+date)) return time;
  format ??= date.toDateString() === new Date(serverNow).toDateString() ? 'today' : 'near';
  return formats[format].format(date);
}

// clockAndZone adds the time in a schedule's zone, where that reads differently.
function clockAndZone(time, zone) {
  const here = clock(time, 'full');
  try {
    const there = options => new Date(time).toLocaleString(undefined, {...options, timeZone: zone});
    if (there(fullTime) !== here) return `${here}, which is ${there({...timeOnly, weekday: 'short', timeZoneName: undefined})} in ${zone}`;
  } catch {
    // The browser knows no zone by the server's name for it, such as "Local".
  }
  return here;
}

const since = time => span(Math.max(1000, Math.round((serverNow - Date.parse(time)) / 1000) * 1000));
const dotted = (...parts) => parts.filter(Boolean).join(' · ');

const outcomeWords = outcome => outcome === 'timedOut' ? 'timed out' : outcome;
const toneOf = outcome => ({succeeded: 'good', dropped: 'warn'})[outcome] ?? 'bad';
const zoneWords = zone => zone === 'Local' ? 'server time' : zone;
const scheduleWords = ({words, zone}) => zone ? `${words} (${zoneWords(zone)})` : words;

const has = (task, problem) => task.problems?.includes(problem) ?? false;
const problemTone = problem => problem === 'overdue' || problem === 'failing' ? 'bad' : 'warn';

// A shared task that was cancelled on this replica goes on on the others.
const runsElsewhere = task => task.state === 'cancelled' && !!task.sharedState;

function showState(badge, task) {
  const state = runsElsewhere(task) ? task.sharedState : task.state;
  const tone = has(task, 'stale') ? '' : {running: 'busy', retrying: 'warn', paused: 'warn', failed: 'bad'}[state] ?? '';
  setText(badge, has(task, 'stale') ? `was ${state}` : task.active > 1 ? `${state} ×${task.active}` : state);
  badge.className = `badge ${tone}`;
}

const partWords = run => dotted(run.key && `key ${run.key}`, run.shards && `shard ${run.shard} of ${run.shards}`,
  run.backfill && `backfill of ${clock(run.scheduled, 'near')}`);

const attemptWords = run => dotted(partWords(run), run.attempt > 1 && `attempt ${run.attempt}`, run.manual && 'on request', run.replica && `on ${run.replica}`);

const runWords = run => dotted(run.start && `for ${since(run.start)}, since ${clock(run.start)}`, attemptWords(run));

function recordWords(record) {
  if (record.outcome === 'dropped') {
    const why = {misfire: 'a run was slow or late', maxLateness: 'too late to start', paused: 'the task was paused', firstFailed: 'the task that it follows failed'};
    return dotted(`${count(record.count ?? 1)} not run: ${why[record.reason] ?? record.reason}`, partWords(record));
  }
  return dotted(`took ${span(record.durationMs)}`, record.latenessMs >= 50 && `${span(record.latenessMs)} late`, attemptWords(record));
}

// problemWords says in one line what is wrong with a task.
function problemWords(task) {
  return dotted(
    has(task, 'overdue') && `overdue by ${span(task.overdueMs)}`,
    has(task, 'overdue') && task.state === 'orphaned' && 'no live replica has it: give its new name the tag key formerly, or use springtime ctl forget',
    has(task, 'overdue') && task.running && `running ${runWords(task.running[0])}`,
    has(task, 'failing') && `${outcomeWords(task.last.outcome)} ${relative(task.last.start)}`,
    has(task, 'failing') && attemptWords(task.last),
    has(task, 'dropping') && `an occurrence never ran, and none has succeeded since · ${count(task.dropped)} dropped in all`,
    has(task, 'stale') && `its store was last read ${relative(task.staleSince)}`,
  );
}

// recordsOf falls back on the last run, for a scheduler that keeps no history.
const recordsOf = task => task.history ?? (task.last ? [task.last] : []);
