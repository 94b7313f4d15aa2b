// The form that gives the open task a new schedule.

const keyFields = [...$('#more-keys').querySelectorAll('[name]')];

function startReschedule() {
  const {kind} = detailTask.schedule;
  $('#kind').value = ['fixedRate', 'fixedDelay'].includes(kind) ? kind : 'cron';
  fillSchedule();
  $('#value').focus();
  preview();
}

// fillSchedule starts from the schedule of the chosen kind: the one in force, or else the code's.
function fillSchedule() {
  const kind = $('#kind').value;
  const {value = '', zone = '', keys = {}} = [detailTask.schedule, detailTask.declared].find(schedule => schedule?.kind === kind) ?? {};
  $('#value').value = value;
  $('#value').placeholder = kind === 'cron' ? '0 30 2 * * *' : '30s';
  $('#zone').value = $('#zone').defaultValue = zone === 'Local' ? '' : zone;
  $('#zone-field').hidden = kind !== 'cron';
  for (const field of keyFields) {
    field.value = field.shown = keys[field.name] ?? '';
    field.parentElement.hidden = kind !== 'cron' && 'cron' in field.dataset;
  }
  $('#more-keys').open = Object.keys(keys).length > 0;
}

// enteredSchedule has only the keys that were edited, because the service keeps the others.
function enteredSchedule() {
  const schedule = {[$('#kind').value]: $('#value').value};
  if ($('#zone').value !== $('#zone').defaultValue) schedule.zone = $('#zone').value.trim() || 'Local';
  for (const field of keyFields) if (field.value !== field.shown) schedule[field.name] = field.value;
  return schedule;
}

let previewTurn = 0;

// preview says what the form means before it is applied: a bare 5 is five milliseconds.
async function preview() {
  const turn = ++previewTurn;
  let text = '', tone = '';
  if ($('#value').value.trim()) {
    try {
      const answer = await call({api: 'preview', name: detailName, ...enteredSchedule()});
      [text, tone] = [previewWords(answer), answer.atOnce ? 'warn' : ''];
    } catch (error) {
      [text, tone] = [error.message, 'bad'];
    }
  }
  if (turn === previewTurn) Object.assign($('#preview'), {textContent: text, className: tone});
}

function previewWords({schedule, next = [], atOnce}) {
  const soon = detailTask?.active ? 'as soon as the run in flight ends' : 'at once';
  const times = next.map((time, i) => i ? `Then ${clockAndZone(time, schedule.zone)}`
    : `Next run: ${atOnce ? soon : clockAndZone(time, schedule.zone)}`);
  const paused = detailTask?.verbs.includes('resume') && 'The task stays paused until it is resumed.';
  return [scheduleWords(schedule), paused, ...times, !next.length && 'It would never run.'].filter(Boolean).join('\n');
}

$('#kind').oninput = fillSchedule;
$('#reschedule').oninput = preview;
$('#reschedule').onsubmit = async event => {
  event.preventDefault();
  const task = detailTask;
  if (await control(task, {verb: 'reschedule', schedule: enteredSchedule()}) && detailName === task.name) $('#reschedule').hidden = true;
};
