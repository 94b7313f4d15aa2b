// One task or method: what is wrong, its latest runs, and then the rest.

const taskScreen = {
  async load(view, before) {
    const task = await call({api: 'task', name: view.task});
    // A store that is out of reach would only keep the rest waiting.
    if (has(task, 'stale')) return task;
    const [searched, occurrence, month, instanceList] = await Promise.all([
      loadRuns(view), isChained(task) && read({api: 'occurrence', name: view.task, at: view.at}),
      hasCalendar(task) && loadMonth(view, task, before?.month), task.instances && !task.withheld && loadInstances(view, task),
    ]);
    return {...task, searched, occurrence, month, instanceList};
  },

  render: (task, asked) => [
    heading([['All tasks', linkTo()]], view.task, task, task && [
      verbButton(task, 'runNow'), pauseButton(task, true), verbButton(task, 'reschedule'), verbButton(task, 'reset'), verbButton(task, 'cancel'),
    ]),
    task && [
      troubleCard(task),
      pauseNote(task),
      h('div.columns',
        h('div', occurrenceCard(task), instancesCard(task, asked), task.state !== 'orphaned' && runsCard(task, asked)),
        h('aside', calendarCard(task), backfillCard(task), detailsCard(task))),
    ],
  ],
};

function heading(crumbs, title, subject, buttons) {
  return h('div.heading',
    h('nav.crumbs', {'aria-label': 'Where this is'}, crumbs.map(([text, href]) => h('a', {href}, text))),
    h('div.title', h('h1', title), subject && h('span#state', stateBadge(subject))),
    h('p.muted#schedule', subject?.schedule.kind && scheduleWords(subject.schedule)),
    h('div.buttons#verbs', buttons));
}

// troubleCard is for a task or an instance. It has the control that mends what it tells of.
function troubleCard(subject) {
  if (subject.state === 'orphaned') return orphanCard(subject);
  const {trouble, failed, last, error} = subject;
  if (!trouble && !failed && !error) return null;
  const failure = last?.error && last.outcome !== 'succeeded' ? last : null;
  return h('section.card.wrong#trouble', {class: subject.problems && toneOf(subject.problems[0]) === 'warn' && 'mild'},
    h('div.card-head',
      h('h2', trouble ?? (error ? 'It cannot be read.' : `The occurrence of ${clock(failed)} failed for good.`)),
      h('div.buttons',
        failed && isChained(subject) && h('a', {href: link({at: failed})}, 'Show it'),
        subject.instances && failure?.key && h('a', {href: linkTo(subject.name, failure.key)}, failure.key),
        has(subject, 'overdue') && verbButton(subject, 'interrupt'), verbButton(subject, 'retry'))),
    (failure || error) && h('div.card-body', h('pre.bad', error ?? failure.error), failure && [stackDetails(failure), reportOf(failure)]));
}

function orphanCard(orphan) {
  return h('section.card.wrong#trouble',
    h('div.card-head', h('h2', orphan.trouble ?? 'It is stored, but no live replica has it.'), verbButton(orphan, 'forget')),
    h('ul.card-body.advice',
      h('li', 'If it was renamed, add ', h('code', `formerly:${JSON.stringify(orphan.name)}`), ' to the tag of its new name, and deploy.'),
      h('li', 'If its replicas are only down, start one.'),
      h('li', 'If it was removed on purpose, forget it.')));
}

function pauseNote({pausedAt, pauseReason, held}) {
  const text = held ? 'Its method is paused, which holds it back.' : pausedAt && `Paused for ${since(pausedAt)}, since ${clock(pausedAt)}`;
  return text && h('p.notice#paused', text, pauseReason && [': ', h('b', pauseReason)]);
}
