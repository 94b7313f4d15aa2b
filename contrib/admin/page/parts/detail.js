// The dialog that shows one task.

const detail = $('#detail');
let detailName = '';
let detailTask = null;

// openDetail shows the task with that name, or closes the dialog if the name is empty.
function openDetail(name) {
  if (name === detailName) return;
  [detailName, detailTask] = [name, null];
  if (!name) return detail.close();
  setText($('#detail-name'), name);
  for (const id of ['#reschedule', '#confirm', '#detail-controls', '#detail-state', '#detail-problem']) $(id).hidden = true;
  $('#reason').value = '';
  $('#facts').replaceChildren();
  clearPanels(taskPanels);
  showNote(underWay.get(name), 'notice');
  if (!detail.open) detail.showModal();
}

function showNote(text, className) {
  showText($('#detail-note'), text);
  $('#detail-note').className = className;
}

async function refreshDetail(turn) {
  if (!detailName) return;
  const task = await call({api: 'task', name: detailName}).catch(error => {
    if (error.status !== 404) throw error;
  });
  if (turn !== refreshTurn) return;
  if (!task) {
    $('#detail-controls').hidden = true;
    return showText($('#detail-problem'), 'The service has no task with this name.');
  }
  serverNow = Date.parse(task.now);
  detailTask = task;
  showState($('#detail-state'), task);
  $('#detail-state').hidden = false;
  showText($('#detail-problem'), problemWords(task).replace(/^./, letter => letter.toUpperCase()));
  showFacts(task);
  showControls(task);
  await showPanels(taskPanels, task);
}

function showFacts(task) {
  const {kind, value, misfire, zone, keys} = task.schedule;
  const when = (time, zone) => time && `${clockAndZone(time, zone)} (${relative(time)})`;
  const settings = {[kind]: kind !== 'custom' && value, ...keys, misfire, scheduler: task.scheduler, ...task.policy};
  // Runs that come and go by the dozen get a box of one height, or the panels' buttons would move.
  const many = !!(task.instances || task.policy?.shards);
  $('#facts').classList.toggle('many', many);
  const known = task.state !== 'orphaned';
  const facts = [
    ['Running', task.runningError ? `The runs could not be read: ${task.runningError}` : task.running?.map(runWords).join('\n') ?? (many && 'nothing')],
    ['Paused', dotted(when(task.pausedAt), task.pauseReason)],
    ['Cancelled', runsElsewhere(task) && 'On this replica only. The others go on running it.'],
    ['Schedule', scheduleWords(task.schedule)],
    ['Rescheduled', task.declared && `The code says: ${scheduleWords(task.declared)}`],
    ['Settings', Object.entries(settings).filter(([, v]) => v).map(([key, v]) => `${key}:"${v}"`).join(' ')],
    ['Next run', when(task.next, zone)],
    ['Last error', has(task, 'failing') && task.last.error],
    ['Failed for good', when(task.failed, zone)],
    ['Last success', known && (when(task.lastSuccess) ?? 'none yet')],
    ['Overdue', task.overdueMs >= 1000 && `by ${span(task.overdueMs)}; an alert is due after ${task.policy?.overdueAfter ?? '1h'}`],
    ['Counts', known && `${count(task.runs)} run, ${count(task.failures)} failed, ${count(task.dropped)} dropped`],
  ].filter(([, text]) => text);
  syncChildren($('#facts'), facts, ([label]) => label, ([label]) => {
    const fact = element('div');
    fact.append(element('dt', '', label), element('dd', label === 'Settings' || label === 'Last error' ? 'code' : ''));
    return fact;
  }, (fact, [, text]) => setText($('dd', fact), text));
}

function showControls({verbs, sharedState, state}) {
  $('#detail-controls').hidden = verbs.length === 0 || state === 'orphaned';
  for (const button of detail.querySelectorAll('[data-verb]')) button.hidden = !verbs.includes(button.dataset.verb);
  // Interrupt keeps its place between runs, or it would appear under a pointer aimed at its neighbour.
  $('[data-verb=interrupt]', detail).hidden &&= !verbs.includes('pause') && !verbs.includes('resume');
  $('#reason').hidden = !verbs.includes('pause');
  if (!verbs.includes('reschedule')) $('#reschedule').hidden = true;
  setText($('#reach'), sharedState
    ? 'These reach all replicas and outlast a restart, except Cancel, which stops the task on this replica only.'
    : 'These reach this process only, and last until it restarts.');
  setText($('#confirm p'), sharedState
    ? 'This replica will not run the task again until it restarts, but the others will. Pause it to stop them all.'
    : 'A cancelled task stays cancelled until the process restarts. Pause it if you want it back.');
  enableDetailButtons();
}

function enableDetailButtons() {
  for (const button of detail.querySelectorAll('[data-verb], #reschedule .primary')) {
    setDisabled(button, !detailTask?.verbs.includes(button.dataset.verb ?? 'reschedule') || resting.has(detailName));
  }
  for (const button of detail.querySelectorAll('[data-control]')) setDisabled(button, !!button.unready || resting.has(detailName));
}

async function pauseWithReason() {
  const task = detailTask;
  if (await control(task, {verb: 'pause', reason: $('#reason').value}) && detailName === task.name) $('#reason').value = '';
}

$('#close').onclick = () => changeView({task: ''});
detail.onclose = () => {
  if (!detail.open && view.task) changeView({task: ''});
};

$('#detail-verbs').onclick = ({target}) => {
  const verb = target.dataset.verb;
  if (!verb) return;
  showNote('');
  $('#confirm').hidden = verb !== 'cancel';
  $('#reschedule').hidden = verb !== 'reschedule';
  if (verb === 'cancel') $('#keep').focus();
  else if (verb === 'reschedule') startReschedule();
  else if (verb === 'pause') pauseWithReason();
  else control(detailTask, {verb});
};

$('#reason').onkeydown = ({key, isComposing}) => {
  if (key === 'Enter' && !isComposing) pauseWithReason();
};
$('#keep').onclick = () => $('#confirm').hidden = true;
$('#confirm-cancel').onclick = () => {
  $('#confirm').hidden = true;
  control(detailTask, {verb: 'cancel'});
};
