// One task in the list. Each cell has two lines, and each button its own place, so that a change of state moves nothing.

function taskRow(task, reach) {
  const marks = [...task.problems ?? [], task.declared && 'rescheduled', task.backfill?.active && 'backfilling', runsElsewhere(task) && 'not on this replica'];
  const about = task.state === 'orphaned' ? 'no live replica has it: take it over, or forget it'
    : dotted(scheduleWords(task.schedule), task.policy?.shards && plural(task.policy.shards, 'shard'), task.followers && `then ${listed(task.followers)}`, task.scheduler && `on ${task.scheduler}`);
  return h('tr', {key: task.name},
    h('td.task',
      h('div', h('a.name', {href: linkTo(task.name), title: task.name}, task.name), marks.filter(Boolean).map(mark => h('span.tag', {class: toneOf(mark)}, mark))),
      smallLine(about)),
    h('td.state', h('div', stateBadge(task)), smallLine(stateDetail(task))),
    h('td.last', lastRun(task)),
    h('td.next', nextRun(task)),
    h('td.timeline', timeline(task, reach)),
    h('td.verbs', h('div', h('span', verbButton(task, 'runNow')), h('span', pauseButton(task)))));
}

const smallLine = text => h('small', {title: text || null}, text);

function stateDetail({state, pausedAt, runningSince, running, shards, limited, snoozes}) {
  const {done, total} = running?.length === 1 && running[0].report || {};
  if (state === 'paused') return dotted(pausedAt && `for ${since(pausedAt)}`, runningSince && 'a run goes on');
  if (shards) return `${count(shards.succeeded + shards.failed)} of ${count(shards.total)} shards done`;
  if (limited) return `${count(limited.waiting)} waiting`;
  if (runningSince) return dotted(`for ${since(runningSince)}`, total > 0 ? `${Math.floor(100 * (done ?? 0) / total)}%` : running?.[0].replica);
  return snoozeWords(snoozes) || '';
}

function lastRun({last, problems}) {
  if (!last) return [h('div.muted', '–'), smallLine('')];
  // An old success is no comfort while the task has a problem.
  const tone = last.outcome === 'succeeded' && problems ? 'muted' : toneOf(last.outcome);
  return [h('div', {class: tone, title: dotted(last.replica && `on ${last.replica}`, last.error) || null}, outcomeWords(last.outcome)), smallLine(dotted(relative(last.start), last.outcome !== 'crashed' && span(last.durationMs)))];
}

function nextRun(subject) {
  const {next, held} = subject, late = next ? serverNow - Date.parse(next) : 0;
  let [text, tone] = next ? [relative(next), ''] : [subject.state === 'running' ? 'after this run' : '–', 'muted'];
  if (late > 1000) [text, tone] = [`due for ${span(late)}`, 'warn'];
  if (has(subject, 'overdue') && subject.overdueMs) [text, tone] = [`${span(subject.overdueMs)} overdue`, 'bad'];
  if (held) [text, tone] = ['after the pause', 'muted'];
  if (subject.runRequested) [text, tone] = ['a run is waiting', 'busy'];
  return [h('div', {class: tone}, text), smallLine(subject.pauseReason ?? (next && !held ? clock(next) : ''))];
}
