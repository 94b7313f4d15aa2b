
// The table of tasks, and the loop that keeps it fresh.

const pageSize = 25;
const refreshEvery = 2000;
const states = ['all', 'failing', 'running', 'retrying', 'scheduled', 'paused', 'new', 'disabled', 'finished', 'cancelled'];

// view is kept in the address's fragment, so that a link or a reload shows the same.
const defaults = {q: '', state: 'all', sort: 'added', window: '60000', page: '1'};
const view = {};
let windowChosen = false;

function readView() {
  const given = new URLSearchParams(location.hash.slice(1));
  windowChosen = given.has('window');
  for (const key in defaults) view[key] = given.get(key) ?? defaults[key];
  for (const key of ['q', 'sort', 'window']) {
    const field = $(`#${key}`);
    field.value = view[key];
    field.value = view[key] = field.value || defaults[key];
  }
  if (!states.includes(view.state)) view.state = defaults.state;
  if (!/^[1-9]\d{0,8}$/.test(view.page)) view.page = defaults.page;
  refresh();
}

function changeView(change) {
  Object.assign(view, change);
  const address = new URL(document.URL);
  address.hash = new URLSearchParams(Object.entries(view).filter(([key, value]) => key === 'window' || value !== defaults[key]));
  refresh();
  history.replaceState(null, '', address);
}

let listTurn = 0;
let timer;

async function refresh() {
  clearTimeout(timer);
  const turn = ++listTurn;
  let list, failure;
  await call({api: 'tasks', size: pageSize, ...view}).then(answer => list = answer, error => failure = error);
  if (turn !== listTurn) return;
  $('#offline').hidden = !failure;
  document.body.classList.toggle('stale', !!failure);
  if (failure) {
    setText($('#offline'), `The tasks could not be read, so what is shown may be old: ${failure.message}`);
  } else {
    showList(list);
    if (!windowChosen) fitWindow(list.tasks);
    await refreshDetail();
  }
  // The wait starts after the answers, so that requests to a slow server do not pile up.
  if (turn === listTurn) timer = setTimeout(tick, refreshEvery);
}

// fitWindow picks the shortest timeline that shows the next run of half of the tasks.
function fitWindow(tasks) {
  windowChosen = true;
  const waits = tasks.map(task => Date.parse(task.next) - serverNow).filter(Number.isFinite).sort((a, b) => a - b);
  const windows = [...$('#window').options].map(option => option.value);
  const fitting = windows.find(reach => reach >= (waits[(waits.length - 1) >> 1] ?? 0)) ?? windows.at(-1);
  if (fitting !== view.window) changeView({window: $('#window').value = fitting});
}

function tick() {
  if ($('#live').checked && !document.hidden) refresh();
}

function showList(list) {
  serverNow = Date.parse(list.now);
  view.page = String(list.page);
  $('#read-only').hidden = !list.readOnly;
  document.body.classList.toggle('read-only', list.readOnly);
  setText($('#pools'), list.pools.map(({scheduler, active, size}) =>
    `${scheduler ? `${scheduler}: ` : ''}${active} of ${size} ${size === 1 ? 'worker' : 'workers'} busy`).join(' · '));

  // The first three are always there, so that they do not move under the pointer.
  const shown = states.filter((state, i) => i < 3 || list.counts[state] || state === view.state);
  syncChildren($('#states'), shown, state => state, state => {
    const chip = element('button', '', `${state} `);
    chip.dataset.state = state;
    chip.onclick = () => changeView({state, page: '1'});
    chip.append(element('b'));
    return chip;
  }, (chip, state) => {
    chip.setAttribute('aria-pressed', state === view.state);
    setText($('b', chip), count(list.counts[state] ?? 0));
    $('b', chip).className = state === 'failing' && list.counts.failing ? 'bad' : '';
  });

  setText($('#axis').firstChild, `−${span(+view.window)}`);
  setText($('#axis').lastChild, `+${span(+view.window)}`);
  syncChildren($('#tasks tbody'), list.tasks, task => task.name, newRow, showRow);
  $('#empty').hidden = list.matched > 0;
  setText($('#empty'), list.total ? 'No task matches the filter.' : 'No task is registered.');

  const before = (list.page - 1) * pageSize;
  setText($('#range'), list.matched ? `${count(before + 1)}–${count(before + list.tasks.length)} of ${count(list.matched)}` : '');
  $('#previous').disabled = list.page === 1;
  $('#following').disabled = list.page === list.pages;
  showErrors(list);
}

let toastTimer;

function newRow({name}) {
  const row = $('#row').content.firstElementChild.cloneNode(true);
  Object.assign($('.name', row), {textContent: name, onclick: () => openDetail(name)});
  $('.verbs', row).onclick = async ({target}) => {
    if (!target.dataset.verb) return;
    const worked = await control({verb: target.dataset.verb, task: name}, $('#toast'));
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => $('#toast').hidden = true, worked ? 3000 : 10000);
  };
  return row;
}

function showRow(row, task) {
  const {last, next, verbs} = task;
  setText($('.task small', row), scheduleWords(task.schedule) + (task.scheduler ? ` · on ${task.scheduler}` : ''));
  showState($('.badge', row), task);

  setText($('.last span', row), last ? outcomeWords(last.outcome) : '–');
  $('.last span', row).className = last ? toneOf(last.outcome) : 'none';
  setText($('.last small', row), last ? [relative(last.start), span(last.durationMs), last.replica].filter(Boolean).join(' · ') : '');
  $('.last', row).title = last?.error ?? '';

  const late = next ? serverNow - Date.parse(next) : 0;
  setText($('.next span', row), late > 1000 ? `${span(late)} overdue` : next ? relative(next) : task.state === 'running' ? 'after this run' : '–');
  $('.next span', row).className = late > 1000 ? 'warn' : next ? '' : 'none';
  setText($('.next small', row), next ? clock(next) : '');

  $('.timeline', row).replaceChildren(timeline(task, +view.window));
  // Each button keeps its place, so that a change of state cannot put another under the pointer.
  for (const button of $('.verbs', row).children) {
    const verb = button.dataset.verb;
    button.disabled = !verbs.includes(verb);
    button.hidden = verb === (verbs.includes('resume') ? 'pause' : 'resume');
  }
}

function showErrors({errors, counts}) {
  $('#errors').hidden = errors.length === 0;
  setText($('#errors h2'), counts.failing > errors.length ? `Errors: the latest ${errors.length} of ${count(counts.failing)}` : 'Errors');
  syncChildren($('#errors ul'), errors, failure => failure.task, ({task}) => {
    const item = element('li');
    item.append(Object.assign(element('button', 'name', task), {onclick: () => openDetail(task)}), element('small'), element('pre'));
    return item;
  }, (item, failure) => {
    setText($('small', item), `${outcomeWords(failure.outcome)} ${relative(failure.start)} · ${recordWords(failure)}`);
    setText($('pre', item), failure.error ?? '');
  });
}

let typing;
$('#q').oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({q: $('#q').value, page: '1'}), 120);
};
$('#sort').onchange = () => changeView({sort: $('#sort').value, page: '1'});
$('#window').onchange = () => changeView({window: $('#window').value});
$('#previous').onclick = () => changeView({page: String(Math.max(1, +view.page - 1))});
$('#following').onclick = () => changeView({page: String(+view.page + 1)});
$('#live').onchange = tick;
document.onvisibilitychange = tick;
window.onhashchange = readView;
readView();
