// The view is kept in the address's fragment, so that a link or a reload shows the same.

const viewDefaults = {q: '', state: 'all', sort: 'added', window: '60000', page: '1', task: ''};
const view = {};
let windowChosen = false;

function readView() {
  const given = new URLSearchParams(location.hash.slice(1));
  windowChosen ||= given.has('window');
  for (const key in viewDefaults) view[key] = given.get(key) ?? viewDefaults[key];
  for (const key of ['q', 'sort', 'window']) {
    const field = $(`#${key}`);
    field.value = view[key];
    field.value = view[key] = field.value || viewDefaults[key];
  }
  if (!stateFilters.includes(view.state)) view.state = viewDefaults.state;
  if (!/^[1-9]\d{0,8}$/.test(view.page)) view.page = viewDefaults.page;
  return showView();
}

// changeView makes opening or closing a task a step that Back undoes.
function changeView(change) {
  const step = 'task' in change && change.task !== view.task;
  Object.assign(view, change);
  const address = new URL(document.URL);
  address.hash = new URLSearchParams(Object.entries(view).filter(([key, value]) => key === 'window' || value !== viewDefaults[key]));
  history[step ? 'pushState' : 'replaceState'](null, '', address);
  return showView();
}

function showView() {
  openDetail(view.task);
  return refresh();
}
