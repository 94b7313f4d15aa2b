// One task in the table.

function newRow({name}) {
  const row = $('#row').content.firstElementChild.cloneNode(true);
  Object.assign($('.name', row), {textContent: name, onclick: () => changeView({task: name})});
  $('.verbs', row).onclick = ({target}) => {
    if (target.dataset.verb) control(row.task, {verb: target.dataset.verb});
  };
  return row;
}

function showRow(row, task) {
  row.task = task;
  const marks = [...task.problems ?? [], task.declared && 'rescheduled', task.backfill?.active && 'backfilling',
    runsElsewhere(task) && 'not on this replica'];
  syncChildren($('.marks', row), marks.filter(mark => mark && mark !== 'failing'), mark => mark,
    mark => element('span', `badge ${has(task, mark) ? problemTone(mark) : ''}`, mark));
  setText($('.task small', row), dotted(scheduleWords(task.schedule), task.policy?.shards && `${count(task.policy.shards)} shards`, task.scheduler && `on ${task.scheduler}`));

  showState($('.state .badge', row), task);
  const [run] = task.running ?? [];
  const {shards} = task;
  const about = shards ? `${count(shards.succeeded + shards.failed)} of ${count(shards.total)} shards`
    : run ? dotted(run.start && `for ${since(run.start)}`, run.replica) : task.pausedAt ? `for ${since(task.pausedAt)}` : '';
  setText($('.state small', row), about);
  $('.state', row).title = run ? `Running ${runWords(run)}` : about;

  showLastRun($('.last', row), task);
  showNextRun($('.next', row), task);
  $('.timeline', row).replaceChildren(timeline(task, +view.window));
  enableRowButtons(row);
}

function showLastRun(cell, task) {
  const {last} = task;
  // An old success is no comfort while the task has a problem.
  const muted = !last || last.outcome === 'succeeded' && task.problems;
  setText($('span', cell), last ? outcomeWords(last.outcome) : '–');
  $('span', cell).className = muted ? 'none' : toneOf(last.outcome);
  setText($('small', cell), last ? dotted(relative(last.start), span(last.durationMs), last.replica) : '');
  cell.title = last?.error ?? '';
}

function showNextRun(cell, task) {
  const {next} = task;
  const late = next ? serverNow - Date.parse(next) : 0;
  let [text, tone] = next ? [relative(next), ''] : [task.state === 'running' ? 'after this run' : '–', 'none'];
  if (late > 1000) [text, tone] = [`waiting for ${span(late)}`, 'warn'];
  if (has(task, 'overdue')) [text, tone] = [`${span(task.overdueMs)} overdue`, 'bad'];
  if (task.pauseReason) [text, tone] = [task.pauseReason, 'reason warn'];
  cell.title = task.pauseReason ?? '';
  setText($('span', cell), text);
  $('span', cell).className = tone;
  setText($('small', cell), next ? `${has(task, 'overdue') ? 'next ' : ''}${clock(next)}` : '');
}

// Each button keeps its place, so that a change of state cannot put another under the pointer.
function enableRowButtons(row) {
  const {name, verbs, sharedState} = row.task;
  for (const button of $('.verbs', row).children) {
    const verb = button.dataset.verb;
    const absent = !verbs.includes(verb);
    button.classList.toggle('absent', absent);
    button.hidden = verb === (verbs.includes('resume') ? 'pause' : 'resume');
    setDisabled(button, absent || resting.has(name));
    button.title = sharedState ? 'Reaches all replicas' : 'Reaches this process only';
  }
}
