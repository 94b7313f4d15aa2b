// All of a view is in the address's fragment, so that a link or a reload shows the same.

const listDefaults = {q: '', state: 'all', sort: 'added', window: '', page: '1'};
const taskDefaults = {task: '', key: '', find: '', show: 'all', error: '', after: '', at: '', month: '', day: '', until: '', outcome: '', older: ''};
const viewDefaults = {...listDefaults, ...taskDefaults};
let view = viewDefaults;

// link gives the address of the present view with some changes.
const link = change => `#${new URLSearchParams(Object.entries({...view, ...change}).filter(([key, value]) => value !== viewDefaults[key]))}`;

// linkTo leads to a task, an instance or the list. It keeps the list's filter for the way back.
const linkTo = (task = '', key = '') => link({...taskDefaults, task, key});

// go is for a change that Back should undo, and adjust for one that it should not, such as a letter typed.
function go(change) {
  history.pushState(null, '', location.href.split('#')[0] + link(change));
  return readAddress();
}

function adjust(change) {
  history.replaceState(null, '', location.href.split('#')[0] + link(change));
  return readAddress();
}

async function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1)), before = view;
  const next = view = Object.fromEntries(Object.entries(viewDefaults).map(([key, value]) => [key, given.get(key) ?? value]));
  const elsewhere = view.task !== before.task || view.key !== before.key;
  if (elsewhere) {
    $('dialog').close();
    shown = null;
    render(false);
    scrollTo(0, 0);
    focusPart($('h1'));
  }
  await refresh();
  if (view !== next) return;
  if (elsewhere && !view.task) [...document.querySelectorAll('#tasks .name')].find(name => name.textContent === before.task)?.focus();
  if (elsewhere || before === viewDefaults) return;
  const changed = (...keys) => keys.some(key => view[key] !== before[key]);
  if (changed('at')) reveal($('#occurrence'));
  else if (changed('day', 'until', 'older')) reveal($('#runs'));
  else if (changed('after', 'error')) reveal($('#instances'));
  else if (changed('page')) reveal($('#tasks'));
}

// reveal brings the part that a choice has changed into view, if its beginning is not.
function reveal(part) {
  const top = part?.getBoundingClientRect().top;
  if (!part || top >= 0 && top < innerHeight * 0.6) return;
  part.scrollIntoView();
  focusPart(part);
}

// searchField changes the view once the typing rests.
function searchField(id, label, value, change) {
  const oninput = ({target}) => {
    const {task, key} = view;
    clearTimeout(target.timer);
    target.timer = setTimeout(() => view.task === task && view.key === key && adjust(change(target.value)), 150);
  };
  return h(`input#${id}`, {type: 'search', placeholder: label, 'aria-label': label, maxlength: 250, autocomplete: 'off', spellcheck: 'false', value, oninput});
}

const choice = (id, label, options, value, change) => h('label.choice', label,
  h(`select#${id}`, {value, onchange: ({target}) => adjust(change(target.value))}, options.map(([value, text]) => h('option', {value}, text))));

// pageLink is a button, since one that leads nowhere must still hold the focus.
const pageLink = (id, text, change) => h(`button#${id}`, {'aria-disabled': !change, onclick: () => change && go(change)}, text);
