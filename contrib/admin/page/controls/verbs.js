// The buttons of a task or an instance. Whatever cannot be undone, or runs something early, asks first.

const reachWords = subject => subject.key ? '' : subject.sharedState ? 'This reaches all replicas, and outlasts a restart.' : 'This reaches only this process, and lasts until it restarts.';

// seenOf lets the service refuse a control of an instance that has been put again since.
const seenOf = subject => subject.key && !subject.error ? {schedule: subject.schedule, next: subject.schedule.kind === 'oneTime' ? subject.next : undefined} : {};

function askPause(task) {
  const values = {};
  ask(task, `Pause ${task.name}?`, () => [
    h('p', task.instances ? 'This holds back all its instances.' : 'This holds back its runs and retries.', task.active > 0 && ' What is in flight goes on.'),
    field('Reason, for whoever finds it paused', values, 'reason', () => {}, {'data-first': true, maxlength: 250}),
    h('p.muted', reachWords(task)),
  ], () => [{text: 'Pause', command: {verb: 'pause', reason: values.reason}}]);
}

async function resume(subject) {
  const found = await lookFirst(subject, 'resume', {api: 'resume', key: subject.key ?? ''});
  if (!found) return;
  if (!found.passed && !found.due && !subject.follows) return send(subject, {verb: 'resume'});
  const catchesUp = found.passed > 0 || subject.instances;
  ask(subject, `Resume ${nameOf(subject)}?`, () => h('p', found.words), () => [
    catchesUp && {text: 'Resume and catch up', command: {verb: 'resumeAndCatchUp'}, tone: ''},
    {text: 'Resume', command: {verb: 'resume'}},
  ].filter(Boolean));
}

const askRunNow = subject => confirm(subject, `Run ${nameOf(subject)} now?`, [
  subject.key && subject.schedule.kind === 'oneTime'
    ? 'This makes its one run early. If that succeeds, it does not run again at its time.'
    : `This makes one extra run${subject.policy?.shards ? `, in ${plural(subject.policy.shards, 'shard')}` : ''}, and does not move the schedule.`,
  subject.active > 0 && subject.policy?.overlap !== 'allow' && 'It waits for the run in flight.',
  subject.followers && `${listed(subject.followers)} will not follow, since a manual run is no occurrence. To run the chain, retry or backfill one.`,
], 'Run now', {verb: 'runNow', seen: seenOf(subject)});

const askRetry = subject => confirm(subject, `Retry ${nameOf(subject)}?`, [
  `This makes one occurrence again, that of ${fullClock(subject.failed)}${subject.policy?.shards ? ', in the shards that failed' : ''}.`,
  subject.followers && `If it succeeds, ${listed(subject.followers)} will follow.`,
], 'Retry', {verb: 'retry', seen: {failed: subject.failed}});

const askInterrupt = task => confirm(task, `Interrupt ${task.name}?`, [
  `This cancels ${plural(task.active, 'run')} in flight${task.runningSince ? `, begun ${relative(task.runningSince)}${task.active > 1 ? ' or later' : ''}` : ''}. It is not retried.`,
  task.shards && 'The shards that have not begun are given up.',
], 'Interrupt', {verb: 'interrupt', seen: {runningSince: task.runningSince}}, 'danger');

const askReset = task => confirm(task, `Reset the schedule of ${task.name}?`, [
  `It now runs ${scheduleWords(task.schedule)}. The code says ${scheduleWords(task.declared)}.`, reachWords(task),
], 'Reset', {verb: 'reset', seen: {schedule: task.schedule}});

const askCancel = task => confirm(task, `Cancel ${task.name}?`, [
  task.sharedState
    ? 'This replica will not run it again until it restarts, but the others will. Pause it to stop them all.'
    : 'It stays cancelled until the process restarts. Pause it if you want it back.',
  task.instances && !task.sharedState && 'All its instances are lost, since they are kept in memory.',
], 'Cancel the task', {verb: 'cancel'}, 'danger');

const askDelete = instance => confirm(instance, `Delete ${nameOf(instance)}?`, [
  'This deletes one instance and its data, and cannot be undone.', instance.active > 0 && 'Its run in flight goes on.',
], 'Delete', {verb: 'delete', seen: seenOf(instance)}, 'danger');

async function askForget(task) {
  const found = task.instances ? await lookFirst(task, 'forget', {api: 'count'}) : {};
  if (!found) return;
  confirm(task, `Forget ${task.name}?`, [
    `This deletes ${task.instances ? countWords(found) : 'one task'} and all history under this name, and cannot be undone.`,
  ], 'Forget', {verb: 'forget', seen: found.more ? {} : {count: found.count}}, 'danger');
}

// actButton rests while its subject has a request in flight. Buttons with the same key are one, so the focus stays on it.
const actButton = (subject, verb, text, act, {key = verb, off, tone} = {}) =>
  h('button', {key, class: tone, 'data-verb': verb, 'aria-disabled': !!off || busy.has(nameOf(subject)), onclick: () => act(subject)}, text);

const verbButtons = {
  runNow: ['Run now', askRunNow], retry: ['Retry', askRetry], reschedule: ['Reschedule', subject => askReschedule(subject)], reset: ['Reset schedule', askReset],
  interrupt: ['Interrupt', askInterrupt], cancel: ['Cancel task', askCancel, 'quiet'], delete: ['Delete', askDelete, 'quiet'], forget: ['Forget', askForget, 'quiet'],
};

// verbButton gives the button of a verb that applies to the subject, or nothing.
function verbButton(subject, verb) {
  const [text, act, tone] = verbButtons[verb];
  return subject.verbs.includes(verb) && actButton(subject, verb, text, act, {tone});
}

// pauseButton asks for a reason only where it is told to.
function pauseButton(subject, withReason) {
  if (subject.verbs.includes('resume')) return actButton(subject, 'resume', 'Resume', resume, {key: 'pause'});
  return subject.verbs.includes('pause') && actButton(subject, 'pause', 'Pause', withReason ? askPause : () => send(subject, {verb: 'pause'}));
}
