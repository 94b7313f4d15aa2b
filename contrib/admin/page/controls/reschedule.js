// The form that gives a task a new schedule. It sends every field that it shows, and is refused if the schedule has changed since it opened.

const scheduleKinds = [['cron'], ['rrule', 'recurrence rule'], ['fixedRate', 'fixed rate'], ['fixedDelay', 'fixed delay']];
const onWallClock = kind => kind === 'cron' || kind === 'rrule';

const keyFields = {
  calendar: {},
  roll: {options: [['', '–'], ['skip'], ['following'], ['preceding'], ['modifiedFollowing']]},
  offset: {placeholder: 'workdays'},
  every: {placeholder: '2 weeks'},
  dialect: {options: [['', 'spring'], ['quartz'], ['robfig']]},
  startAt: {placeholder: 'YYYY-MM-DD'},
  endAt: {placeholder: 'YYYY-MM-DD'},
};

function keysOfKind(kind) {
  if (!onWallClock(kind)) return ['startAt', 'endAt'];
  return Object.keys(keyFields).filter(key => kind === 'cron' || key !== 'every' && key !== 'dialect');
}

// valuesFor fills the form from the schedule of that kind that is in force, or else the code's.
// Failing those, cron and a rule stand in for each other.
function valuesFor(task, kind) {
  const schedules = [task.schedule, task.declared].filter(Boolean);
  const same = schedules.find(schedule => schedule.kind === kind);
  const akin = onWallClock(kind) && schedules.find(schedule => onWallClock(schedule.kind));
  const {dialect, every, startAt, ...shared} = akin?.keys ?? {};
  const from = same ?? {zone: akin?.zone, keys: shared};
  return {...from.keys, kind, value: from.value ?? '', zone: from.zone === 'Local' ? '' : from.zone ?? ''};
}

function scheduleOf(values) {
  const schedule = Object.fromEntries([[values.kind, values.value], ...keysOfKind(values.kind).map(key => [key, values[key] ?? ''])]);
  // A pasted text may bring its own zone and start, which then stand.
  if (onWallClock(values.kind) && !/\bTZID=|^\s*(CRON_)?TZ=/i.test(values.value)) schedule.zone = values.zone.trim() || 'Local';
  if (/\bDTSTART/i.test(values.value)) delete schedule.startAt;
  return schedule;
}

function askReschedule(task) {
  let values = valuesFor(task, scheduleKinds.some(([kind]) => kind === task.schedule.kind) ? task.schedule.kind : 'cron');
  const preview = previewed(() => values.value.trim() && {api: 'preview', name: task.name, ...scheduleOf(values)}, () => draw());
  const changeKind = () => {
    values = valuesFor(task, values.kind);
    preview.update();
  };
  const draw = ask(task, `Reschedule ${task.name}`, () => [
    h('div.fields',
      field('Kind', values, 'kind', changeKind, {options: scheduleKinds}),
      onWallClock(values.kind) && field('Zone', values, 'zone', preview.update, {placeholder: 'server time'})),
    values.kind === 'rrule'
      ? field('Rule', values, 'value', preview.update, {tag: 'textarea', rows: 3, 'data-first': true, placeholder: 'FREQ=MONTHLY;BYDAY=2TU'})
      : field('Schedule', values, 'value', preview.update, {'data-first': true, placeholder: values.kind === 'cron' ? '0 30 2 * * *' : '30s'}),
    h('details#more-keys', {key: values.kind, open: keysOfKind(values.kind).some(key => values[key])}, h('summary', 'Workdays, dates and dialect'),
      h('div.fields', keysOfKind(values.kind).map(key => field(key, values, key, preview.update, keyFields[key])))),
    h('output#preview', {class: preview.answer?.failure && 'bad'}, preview.answer && (preview.answer.failure ?? schedulePreview(task, preview.answer))),
    h('p.muted', reachWords(task)),
  ], () => [{
    text: preview.answer?.atOnce ? 'Apply and run at once' : 'Apply',
    command: preview.answer?.schedule && {verb: 'reschedule', schedule: scheduleOf(values), seen: {schedule: task.schedule}},
  }]);
  preview.update();
}

function schedulePreview(task, {schedule, next = [], atOnce}) {
  const soon = task.active ? 'as soon as the run in flight ends' : 'at once';
  const inZone = time => fullClock(time, schedule.zone === 'Local' ? undefined : schedule.zone);
  return [
    h('b', scheduleWords(schedule)),
    task.verbs.includes('resume') && h('span', 'The task stays paused until it is resumed.'),
    next.map((time, i) => h('span', i ? `Then ${inZone(time)}` : `Next run: ${atOnce ? soon : inZone(time)}`)),
    !next.length && h('span.warn', 'It would never run.'),
  ];
}
