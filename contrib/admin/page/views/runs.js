// The runs of a task or an instance: those in flight and the latest, or those that a search of the history finds.

const mostRunning = 5, mostLatest = 10;
const outcomeChoices = [['', 'the latest'], ['all', 'all that are kept'],
  ...['failed', 'panicked', 'timedOut', 'crashed', 'interrupted', 'dropped', 'snoozed', 'succeeded'].map(outcome => [outcome, outcomeWords(outcome)])];

const loadRuns = ({task, key, day, until, outcome, older}) => (day || outcome) &&
  read({api: 'history', name: task, key, from: day, to: until || day, outcome, page: older, size: 50});

function runsCard(subject, {day, until}) {
  const {searched, running = [], runningError, historyError} = subject;
  const records = searched ? searched.records ?? [] : recordsOf(subject).slice(-mostLatest).reverse();
  const title = day ? `Runs of ${dateWords(day)}${until ? ` to ${dateWords(until)}` : ''}` : subject.key ? 'Attempts' : 'Runs';
  const canInterrupt = !subject.key && subject.verbs.some(verb => ['pause', 'resume', 'interrupt'].includes(verb));
  return card('runs', title, h('div.buttons',
    day && h('a', {href: link({day: '', until: '', older: ''})}, 'All days'),
    choice('outcome', 'Show', day ? [['', 'all'], ...outcomeChoices.slice(2)] : outcomeChoices, view.outcome, outcome => ({outcome, older: ''})),
    day && subject.backfillable && actButton(subject, 'backfill', 'Backfill', askBackfill),
    !day && canInterrupt && actButton(subject, 'interrupt', 'Interrupt', askInterrupt, {off: !subject.verbs.includes('interrupt')})),
  failureNote('The history', searched || {failure: historyError ?? runningError}),
  h('ol.records', {steady: true},
    !searched && [
      subject.runRequested && h('li#requested', h('time', '–'), status('waiting'), h('span.muted', 'A manual run has been asked for.')),
      running.slice(0, mostRunning).map(run => runningItem(subject, run, running.length === 1)),
      running.length > mostRunning && h('li.more.muted', `and ${count(running.length - mostRunning)} more in flight`),
    ],
    records.map(record => recordItem(subject, record))),
  records.length === 0 && !searched?.failure && (searched || !running.length) && h('p.note', searched ? 'The history has no such run.' : 'It has not run yet.'),
  (searched?.next || view.older) && h('footer', h('nav', {'aria-label': 'Pages of runs'},
    pageLink('newest', 'Newest', view.older && {older: ''}), pageLink('older', 'Older', searched?.next && {older: searched.next}))));
}

// runTime gives the logical time, which leads to the occurrence if that has shards or followers.
function runTime(subject, {scheduled}) {
  const time = h('time', {title: fullClock(scheduled)}, clock(scheduled));
  return isChained(subject) ? h('a.when', {href: link({at: scheduled})}, time) : time;
}

const keyLink = (subject, {key}) => key && !subject.key && [h('a', {href: linkTo(subject.name, key)}, key), ' · '];

const runningItem = (subject, run, alone) => h('li.running', {key: [run.scheduled, run.key, run.shard, run.attempt]},
  runTime(subject, run), status('running'),
  h('span.muted', keyLink(subject, run), dotted(run.start && `for ${since(run.start)}`, attemptWords(run))),
  reportOf(run, alone));

const recordItem = (subject, record) => h('li', {key: [record.scheduled, record.start, record.key, record.shard, record.outcome]},
  runTime(subject, record), status(record.outcome),
  h('span.muted', keyLink(subject, record), recordWords(record)),
  record.error && h('pre.bad', record.error),
  stackDetails(record), reportOf(record));

const stackDetails = ({stack}) => stack && h('details.stack', h('summary', 'Stack'), h('pre.block', stack));

// reportOf shows a run's progress, checkpoint and log. A log that is open from the start shows its latest lines.
function reportOf({report}, open) {
  if (!report) return null;
  const {done = 0, total, checkpoint, lines = [], earlierLines = 0} = report;
  return [
    (total || done > 0) && h('div.progress', total > 0 && bar(total, {busy: done}), h('small', total > 0 ? `${count(done)} of ${count(total)}` : `${count(done)} done`)),
    checkpoint && h('p.checkpoint', h('small', 'Checkpoint '), h('code', checkpoint)),
    lines.length > 0 && h('details.log', {open, class: open && 'live'},
      h('summary', earlierLines ? `Log: the last ${lines.length} of ${count(earlierLines + lines.length)} lines` : `Log: ${plural(lines.length, 'line')}`),
      h('div.block', h('div', lines.map(({time, level, text}, i) => h('pre', {key: earlierLines + i},
        h('span.muted', partsOf(time, zone).time, ' '), h('span', {class: level.startsWith('E') ? 'bad' : level.startsWith('W') ? 'warn' : 'muted'}, level, ' '), text))))),
  ];
}
