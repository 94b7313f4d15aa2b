
// The dialog that shows one task.

const detail = $('#detail');
let detailName = null;
let detailTask = null;

async function openDetail(name) {
  detailName = name;
  detailTask = null;
  setText($('#detail-name'), name);
  for (const id of ['#reschedule', '#confirm', '#detail-note', '#detail-verbs', '#detail-state']) $(id).hidden = true;
  for (const id of ['#facts', '#history']) $(id).replaceChildren();
  detail.showModal();
  await refreshDetail();
}

let detailTurn = 0;

async function refreshDetail() {
  if (!detail.open) return;
  const turn = ++detailTurn;
  try {
    const task = await call({api: 'task', name: detailName});
    if (turn === detailTurn) showDetail(task);
  } catch (error) {
    if (turn === detailTurn) Object.assign($('#detail-note'), {textContent: error.message, className: 'alert', hidden: false});
  }
}

function showDetail(task) {
  detailTask = task;
  showState($('#detail-state'), task);
  $('#detail-state').hidden = false;

  const {kind, value, misfire} = task.schedule;
  const when = time => time && `${clock(time, 'full')} (${relative(time)})`;
  const keys = {[kind]: kind !== 'custom' && value, misfire, scheduler: task.scheduler, ...task.policy};
  const facts = [
    ['Schedule', scheduleWords(task.schedule)],
    ['Settings', Object.entries(keys).filter(([, v]) => v).map(([key, v]) => `${key}:"${v}"`).join(' ')],
    ['Next run', when(task.next)],
    ['Last success', when(task.lastSuccess) ?? 'none yet'],
    ['Counts', `${count(task.runs)} run, ${count(task.failures)} failed, ${count(task.dropped)} dropped`],
  ].filter(([, text]) => text);
  syncChildren($('#facts'), facts, ([label]) => label, ([label]) => {
    const fact = element('div');
    fact.append(element('dt', '', label), element('dd', label === 'Settings' ? 'code' : ''));
    return fact;
  }, (fact, [, text]) => setText($('dd', fact), text));

  $('#detail-verbs').hidden = task.verbs.length === 0;
  for (const button of $('#detail-verbs').children) button.hidden = !task.verbs.includes(button.dataset.verb);
  if (!task.verbs.includes('reschedule')) $('#reschedule').hidden = true;

  const entries = recordsOf(task).slice().reverse();
  if (task.historyError) entries.unshift(`The history could not be read: ${task.historyError}`);
  if (entries.length === 0) entries.push('It has not run yet.');
  syncChildren($('#history'), entries, entry => JSON.stringify(entry),
    entry => typeof entry === 'string' ? element('li', 'plain', entry) : historyItem(entry));
}

function historyItem(record) {
  const item = element('li');
  const time = element('time', '', clock(record.outcome === 'dropped' ? record.scheduled : record.start));
  if (record.scheduled) time.title = `Scheduled for ${clock(record.scheduled, 'full')}`;
  item.append(time, element('b', toneOf(record.outcome), outcomeWords(record.outcome)), element('span', '', recordWords(record)));
  if (record.error) item.append(element('pre', '', record.error));
  if (record.stack) {
    item.appendChild(element('details')).append(element('summary', '', 'Stack'), element('pre', '', record.stack));
  }
  return item;
}

const controlDetail = (verb, more) => control({verb, task: detailName, ...more}, $('#detail-note'));

$('#close').onclick = () => detail.close();

$('#detail-verbs').onclick = ({target}) => {
  const verb = target.dataset.verb;
  if (!verb) return;
  $('#detail-note').hidden = true;
  $('#confirm').hidden = verb !== 'cancel';
  $('#reschedule').hidden = verb !== 'reschedule';
  if (verb === 'cancel') $('#keep').focus();
  else if (verb === 'reschedule') startReschedule();
  else controlDetail(verb);
};

$('#keep').onclick = () => $('#confirm').hidden = true;
$('#confirm-cancel').onclick = () => {
  $('#confirm').hidden = true;
  controlDetail('cancel');
};

function startReschedule() {
  const {kind, value, zone} = detailTask.schedule;
  const editable = ['cron', 'fixedRate', 'fixedDelay'].includes(kind);
  $('#kind').value = editable ? kind : 'cron';
  $('#value').value = editable ? value : '';
  $('#zone').value = zone === 'Local' ? '' : zone ?? '';
  $('#value').focus();
  preview();
}

function enteredSchedule() {
  const kind = $('#kind').value;
  return {[kind]: $('#value').value, ...kind === 'cron' && {zone: $('#zone').value}};
}

let previewTurn = 0;

// preview says what the form means before it is applied: a bare 5 is five milliseconds.
async function preview() {
  const turn = ++previewTurn;
  const cron = $('#kind').value === 'cron';
  $('#zone-field').hidden = !cron;
  $('#value').placeholder = cron ? '0 30 2 * * *' : '30s';
  let text = '', tone = '';
  if ($('#value').value.trim()) {
    try {
      const {schedule, next} = await call({api: 'preview', name: detailName, ...enteredSchedule()});
      text = [scheduleWords(schedule), ...(next ?? []).map(time => clock(time, 'full'))].join('\n');
    } catch (error) {
      [text, tone] = [error.message, 'bad'];
    }
  }
  if (turn === previewTurn) Object.assign($('#preview'), {textContent: text, className: tone});
}

$('#reschedule').oninput = preview;
$('#reschedule').onsubmit = async event => {
  event.preventDefault();
  if (await controlDetail('reschedule', {schedule: enteredSchedule()})) $('#reschedule').hidden = true;
};
