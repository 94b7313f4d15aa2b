// The list of tasks, and its filters.

const pageSize = 25;
const problemFilters = ['overdue', 'failing', 'dropping', 'stale'];
const stateFilters = ['all', 'attention', ...problemFilters, 'running', 'retrying', 'snoozed', 'scheduled', 'paused', 'new', 'disabled', 'finished', 'cancelled', 'orphaned'];
const sorts = [['added', 'as added'], ['name', 'by name'], ['next', 'by next run'], ['failures', 'by failures']];
const windows = [['60000', '± 1 minute'], ['600000', '± 10 minutes'], ['3600000', '± 1 hour'], ['86400000', '± 1 day'], ['604800000', '± 1 week']];

const listScreen = {
  async load({q, state, sort, page, window: chosen}, before) {
    const query = {api: 'tasks', size: pageSize, q, state, sort, page};
    const reach = chosen || before?.reach || fittingWindow(await call(query));
    return {...await call({...query, window: reach}), reach};
  },
  render: list => [h('h1.unseen', 'Scheduled tasks'), list && [attentionCard(list), taskTable(list), limitsCard(list.limits)]],
};

// fittingWindow picks the shortest timeline that shows the next run of half of the tasks.
function fittingWindow({now, tasks}) {
  const waits = tasks.map(task => Date.parse(task.next) - Date.parse(now)).filter(Number.isFinite).sort((a, b) => a - b);
  return (windows.find(([reach]) => reach >= (waits[(waits.length - 1) >> 1] ?? 0)) ?? windows.at(-1))[0];
}

function taskTable(list) {
  const before = (list.page - 1) * pageSize, reach = +list.reach;
  return h('section.card#tasks', {class: list.readOnly && 'read-only'},
    h('div.toolbar',
      searchField('q', 'Filter by name, as in Payments.*', view.q, q => ({q, page: '1'})),
      choice('sort', 'Sort', sorts, view.sort, sort => ({sort, page: '1'})),
      choice('window', 'Timeline', windows, list.reach, window => ({window})),
      stateChips({...list.counts, ...list.attention?.counts, attention: list.attention?.total})),
    h('table',
      h('thead', h('tr',
        h('th.task', 'Task'), h('th.state', 'State'), h('th.last', 'Last run'), h('th.next', 'Next run'),
        h('th.timeline', {'aria-label': 'Timeline'}, h('div#axis', h('span', `−${span(reach)}`), h('span', 'now'), h('span', `+${span(reach)}`))),
        h('th.verbs', {'aria-label': 'Controls'}))),
      h('tbody', {steady: true}, list.tasks.map(task => taskRow(task, reach)))),
    list.tasks.length === 0 && h('p.note#empty', list.total ? 'No task matches the filter.' : 'No task is registered.'),
    h('footer',
      h('ul.legend', [['good', 'succeeded'], ['bad', 'failed'], ['warn', 'dropped'], ['busy', 'running'], ['coming', 'coming']].map(([tone, text]) => h('li', {class: tone}, text)),
        h('li.zone', `Times in ${browserZone}`)),
      h('nav', {'aria-label': 'Pages'},
        h('span.muted#range', list.matched > 0 && `${count(before + 1)}–${count(before + list.tasks.length)} of ${count(list.matched)}`),
        list.pages > 1 && [
          pageLink('previous', 'Previous', list.page > 1 && {page: String(list.page - 1)}),
          pageLink('following', 'Next', list.page < list.pages && {page: String(list.page + 1)}),
        ])));
}

const chip = (key, text, number, current, change) =>
  h('a.chip', {key, href: link(change), 'data-state': key, 'aria-current': current}, text, number !== undefined && h('b', {class: number !== '0' && toneOf(key)}, number));

function stateChips(counts) {
  const states = stateFilters.filter(state => ['all', 'running', view.state].includes(state) || counts[state] && state !== 'attention');
  return h('nav.chips#states', {'aria-label': 'Filter by state', steady: true},
    states.map(state => chip(state, state, count(counts[state] ?? 0), state === view.state, {state, page: '1'})));
}
