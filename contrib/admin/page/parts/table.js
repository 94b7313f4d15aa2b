// The table of tasks, and its filters.

const problemFilters = ['overdue', 'failing', 'dropping', 'stale'];
const stateFilters = ['all', 'attention', ...problemFilters, 'running', 'retrying', 'scheduled', 'paused', 'new', 'disabled', 'finished', 'cancelled', 'orphaned'];
const tableBody = $('#tasks tbody');

// shownFilter is the query of the rows on screen.
let shownFilter;
const isShown = filter => JSON.stringify(filter) === shownFilter;

// fitWindow picks the shortest timeline that shows the next run of half of the tasks.
function fitWindow(tasks) {
  windowChosen = true;
  const waits = tasks.map(task => Date.parse(task.next) - serverNow).filter(Number.isFinite).sort((a, b) => a - b);
  const windows = [...$('#window').options].map(option => option.value);
  const fitting = windows.find(reach => reach >= (waits[(waits.length - 1) >> 1] ?? 0)) ?? windows.at(-1);
  if (fitting !== view.window) changeView({window: $('#window').value = fitting});
}

// withFocusedRow keeps the row that the keyboard rests on, though its task has left this page.
async function withFocusedRow(tasks, filter) {
  const row = $('tr:has(:focus-visible)', tableBody);
  if (!row || !isShown(filter) || tasks.some(task => task.name === row.key)) return tasks;
  return call({api: 'task', name: row.key}).then(task => tasks.toSpliced(row.sectionRowIndex, 0, task), () => tasks);
}

let pointer = [-1, -1];
onpointermove = onpointerdown = event => pointer = [event.clientX, event.clientY];
const rowAtPointer = () => document.elementFromPoint(...pointer)?.closest('td.verbs')?.parentElement;

// guardPointer sees that a click aimed at one task's button cannot land on another's,
// if change moves the rows.
function guardPointer(change) {
  const before = rowAtPointer();
  change();
  const after = rowAtPointer();
  if (after && after !== before) restButtons(after.key);
}

function showList(list, tasks, filter) {
  view.page = String(list.page);
  $('#read-only').hidden = !list.readOnly;
  $('#withheld').hidden = !list.withheld;
  document.body.classList.toggle('read-only', list.readOnly);
  setText($('#pools'), dotted(...list.pools.map(({scheduler, active, size}) =>
    `${scheduler ? `${scheduler}: ` : ''}${active} of ${size} ${size === 1 ? 'worker' : 'workers'} busy`)));
  showFilters({...list.counts, ...list.attention?.counts, attention: list.attention?.total});

  // The rows keep their order while the pointer is on their buttons.
  const order = [...tableBody.children].map(row => row.key);
  if (rowAtPointer() && isShown(filter) && tasks.every(task => order.includes(task.name))) {
    tasks = tasks.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  }
  shownFilter = JSON.stringify(filter);
  setText($('#axis').firstChild, `−${span(+view.window)}`);
  setText($('#axis').lastChild, `+${span(+view.window)}`);
  syncChildren(tableBody, tasks, task => task.name, newRow, showRow);
  showText($('#empty'), tasks.length === 0 && (list.total ? 'No task matches the filter.' : 'No task is registered.'));

  const before = (list.page - 1) * pageSize;
  setText($('#range'), list.matched ? `${count(before + 1)}–${count(before + list.tasks.length)} of ${count(list.matched)}` : '');
  $('#previous').disabled = list.page === 1;
  $('#following').disabled = list.page === list.pages;
}

function showFilters(counts) {
  const shown = stateFilters.filter(state => ['all', 'running', view.state].includes(state) || counts[state] && state !== 'attention');
  syncChildren($('#states'), shown, state => state, state => {
    const chip = element('button', '', `${state} `);
    chip.dataset.state = state;
    chip.onclick = () => changeView({state, page: '1'});
    chip.append(element('b'));
    return chip;
  }, (chip, state) => {
    chip.setAttribute('aria-pressed', state === view.state);
    setText($('b', chip), count(counts[state] ?? 0));
    $('b', chip).className = problemFilters.includes(state) && counts[state] ? problemTone(state) : '';
  });
}

async function turnPage(by) {
  await changeView({page: String(Math.max(1, +view.page + by))});
  scrollTo(0, 0);
  $('.name', tableBody)?.focus({preventScroll: true});
}

let typing;
$('#q').oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({q: $('#q').value, page: '1'}), 120);
};
$('#sort').onchange = () => changeView({sort: $('#sort').value, page: '1'});
$('#window').onchange = () => changeView({window: $('#window').value});
$('#previous').onclick = () => turnPage(-1);
$('#following').onclick = () => turnPage(1);
