// States, schedules and runs in words.

const count = n => n.toLocaleString('en');
const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
const dotted = (...parts) => parts.filter(Boolean).join(' · ');
const listed = names => new Intl.ListFormat('en-GB').format(names);

const outcomeWords = outcome => outcome === 'timedOut' ? 'timed out' : outcome;
const scheduleWords = ({words, zone}) => zone ? `${words} (${zone === 'Local' ? 'server time' : zone})` : words;

// toneOf gives the colour of an outcome, a state or a problem.
function toneOf(word) {
  if (word === 'succeeded') return 'good';
  if (word === 'running') return 'busy';
  if (['failed', 'panicked', 'timedOut', 'crashed', 'interrupted', 'overdue', 'failing'].includes(word)) return 'bad';
  return ['dropped', 'dropping', 'retrying', 'snoozed', 'paused', 'held back', 'limited', 'stale', 'orphaned'].includes(word) ? 'warn' : 'muted';
}

const has = (task, problem) => task.problems?.includes(problem) ?? false;

// A shared task that was cancelled on this replica goes on on the others.
const runsElsewhere = task => task.state === 'cancelled' && !!task.sharedState;

const status = (word, text = outcomeWords(word)) => h('span.status', {class: toneOf(word)}, text);

// stateBadge is for a task or an instance.
function stateBadge(subject) {
  let state = runsElsewhere(subject) ? subject.sharedState : subject.held ? 'held back' : subject.state;
  if (state === 'scheduled' && subject.limited) state = 'limited';
  if (has(subject, 'stale')) return status('', `was ${state}`);
  return status(state, state === 'running' && subject.active > 1 ? `${state} ×${count(subject.active)}` : state);
}

const snoozeWords = n => n > 0 && `snoozed ${n === 1 ? 'once' : `${count(n)} times`}`;

const attemptWords = run => dotted(run.shards && `shard ${run.shard}`, run.attempt > 1 && `attempt ${run.attempt}`, snoozeWords(run.snoozes),
  run.manual && 'on request', run.backfill && 'backfill', run.replica && `on ${run.replica}`);

const dropReasons = {
  misfire: 'a run was slow or late', maxLateness: 'too late to start', paused: 'it was paused',
  firstFailed: 'the task that it follows failed', startAt: 'before the new start',
};

function recordWords(record) {
  if (record.outcome === 'dropped') return dotted(`${count(record.count ?? 1)} not run: ${dropReasons[record.reason] ?? record.reason}`, attemptWords(record));
  const apart = Math.abs(Date.parse(record.start) - Date.parse(record.scheduled)) >= 1000;
  return dotted(record.outcome !== 'crashed' && `took ${span(record.durationMs)}`, apart && `began ${clock(record.start)}`, attemptWords(record));
}

const limitWords = ({rule, waiting, groups}) => dotted(`${count(waiting)} waiting for ${ruleWords(rule)}`, groups && `in ${listed(groups)}`);

// recordsOf falls back on the last run, for a scheduler that keeps no history.
const recordsOf = subject => subject.history ?? (subject.last ? [subject.last] : []);

const card = (id, title, tools, ...body) => h(`section.card#${id}`, h('div.card-head', h('h2', title), tools), body);

const failureNote = (what, answer) => answer?.failure && h('p.note.bad', `${what} could not be read: ${answer.failure}`);

// bar draws a part for each tone in parts.
const bar = (total, parts) => h('div.bar', Object.entries(parts).map(([tone, n]) => h('i', {class: tone, style: {width: `${Math.min(100, 100 * n / total)}%`}})));
