// The form that gives the open task a new schedule.

const keyFields = [...$('#more-keys').querySelectorAll('[name]')];

const onWallClock = kind => kind === 'cron' || kind === 'rrule';

// A rule has a field of its own, since it may be several lines.
const valueField = () => $('#kind').value === 'rrule' ? $('#rule') : $('#value');

function startReschedule() {
  const {kind} = detailTask.schedule;
  $('#kind').value = ['rrule', 'fixedRate', 'fixedDelay'].includes(kind) ? kind : 'cron';
  fillSchedule();
  valueField().focus();
  preview();
}

// predecessor is the schedule whose keys the service keeps: the one of that kind that is in force,
// or else the code's. Failing those, cron and a rule stand in for each other.
function predecessor(kind) {
  const schedules = [detailTask.schedule, detailTask.declared].filter(Boolean);
  const same = schedules.find(schedule => schedule.kind === kind);
  const akin = onWallClock(kind) && schedules.find(schedule => onWallClock(schedule.kind));
  if (same || !akin) return same ?? {};
  const {dialect, every, startAt, ...keys} = akin.keys ?? {};
  return {zone: akin.zone, keys};
}

function fillSchedule() {
  const kind = $('#kind').value;
  const {value = '', zone = '', keys = {}} = predecessor(kind);
  for (const field of [$('#value'), $('#rule')]) field.parentElement.hidden = field.disabled = field !== valueField();
  valueField().value = value;
  $('#value').placeholder = kind === 'cron' ? '0 30 2 * * *' : '30s';
  $('#zone').value = $('#zone').defaultValue = zone === 'Local' ? '' : zone;
  $('#zone-field').hidden = !onWallClock(kind);
  for (const field of keyFields) {
    field.value = field.shown = keys[field.name] ?? '';
    field.parentElement.hidden = field.dataset.kinds?.split(' ').includes(kind) === false;
  }
  $('#more-keys').open = kind === 'rrule' || Object.keys(keys).length > 0;
}

// enteredSchedule has only the keys that were edited, because the service keeps the others.
function enteredSchedule() {
  const schedule = {[$('#kind').value]: valueField().value};
  if ($('#zone').value !== $('#zone').defaultValue) schedule.zone = $('#zone').value.trim() || 'Local';
  for (const field of keyFields) if (field.value !== field.shown) schedule[field.name] = field.value;
  return schedule;
}

let previewTurn = 0;

// preview says what the form means before it is applied: a bare 5 is five milliseconds.
async function preview() {
  const turn = ++previewTurn;
  let text = '', tone = '';
  if (valueField().value.trim()) {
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
