// A method's instances: how many there are, why some have failed, and a page of them in the order of their keys.

const instancesPerPage = 15, failuresPerPage = 100;

async function loadInstances({task: name, find: q, show, error, after}, {counts}) {
  const failedOnly = show === 'failed';
  const [page, failures] = await Promise.all([
    read({api: 'instances', name, q, after, ...failedOnly ? {state: 'failed', error, size: failuresPerPage} : {size: instancesPerPage}}),
    !failedOnly && counts?.failed > 0 && read({api: 'instances', name, q, state: 'failed', size: failuresPerPage}),
  ]);
  return {page, failures: failedOnly ? page : failures};
}

function instancesCard(method, asked) {
  if (!method.instances) return null;
  const {page, failures} = method.instanceList || {};
  return [countTiles(method), failures?.errors && errorsCard(failures, asked), page && instanceTable(method, page, asked)];
}

function countTiles({counts}) {
  const tile = (name, about, tone) => h('li', {class: counts[name] > 0 && tone},
    h('b', count(counts[name]) + (counts[name] >= counts.most ? '+' : '')), h('span', name), h('small', about));
  return counts && h('ul.tiles#counts',
    tile('due', 'for a worker or a limit', 'warn'), tile('running', 'on any replica', 'busy'), tile('waiting', 'for their time'), tile('failed', 'for good', 'bad'));
}

function errorsCard({errors, more}, {show, after}) {
  const total = errors.reduce((sum, group) => sum + group.count, 0), paged = show === 'failed' && after;
  return card('errors', 'Why they failed', (more || paged) && h('small', `Among ${paged ? 'this page of' : 'the first'} ${count(total)} failed`),
    h('ul.rows', {steady: true}, errors.map(({error, count: n}) => h('li', {key: error},
      h('a', {href: link({show: 'failed', error, after: paged || ''}), 'aria-current': error === view.error}, h('b', count(n)), h('code', error))))));
}

function instanceTable(method, {instances = [], prefix = '', more, last, gone, failure}, {show, error, find, after}) {
  const failedOnly = show === 'failed', start = {error: '', after: ''};
  const keysFor = verb => instances.filter(instance => instance.verbs.includes(verb)).map(instance => instance.key);
  const listedButton = (verb, text, tone) => keysFor(verb).length > 0 &&
    actButton(method, verb, `${text} ${keysFor(verb).length === 1 ? 'this one' : `these ${keysFor(verb).length}`}`, () => askListed(method, verb, keysFor(verb), failedOnly), {tone});
  const allButton = (verb, text, tone) => actButton(method, verb, text, () => askAllFailed(method, verb, prefix), {tone});
  const buttons = [
    failedOnly && listedButton('retry', 'Retry'),
    (failedOnly || find || method.state === 'orphaned') && listedButton('delete', 'Delete', 'quiet'),
    failedOnly && !error && (more || after) && keysFor('retry').length > 0 && [allButton('retryAll', 'Retry all failed'), allButton('deleteAll', 'Delete all failed', 'quiet')],
  ];
  const rows = [gone, ...instances].filter(Boolean);

  return h('section.card#instances',
    h('div.toolbar',
      searchField('find', 'Find a key, or its beginning', view.find, find => ({find, ...start})),
      h('nav.chips', {'aria-label': 'Which instances'},
        chip('all', 'all', undefined, !failedOnly, {show: 'all', ...start}), chip('failed', 'failed', undefined, failedOnly && !error, {show: 'failed', ...start}),
        error && chip('error', 'with this error', undefined, true, {})),
      buttons.some(Boolean) && h('div.buttons.many', buttons)),
    failureNote('They', {failure}),
    h('ul.instances', {steady: true}, rows.map(instance => instanceRow(method, instance))),
    !rows.length && !failure && h('p.note#no-instances', after ? 'There are no more.' : failedOnly ? 'None has failed.'
      : find ? ['No key begins with that, and the history has no run of it. ', h('a', {href: linkTo(method.name, find.trim())}, 'What does that mean?')] : 'There are none.'),
    (more || after) && h('footer', h('nav', {'aria-label': 'Pages of instances'},
      pageLink('first', 'First', after && {after: ''}), pageLink('following', 'Next', more && {after: last}))));
}

function instanceRow(method, instance) {
  const {key, group, state, last, error, end} = instance;
  return h('li', {key},
    h('div', h('a.name', {href: linkTo(method.name, key)}, key), smallLine(end ?? error ?? (instance.failed ? last?.error : dotted(group, scheduleWords(instance.schedule))))),
    h('div', stateBadge(instance)),
    h('div.next', last && (state === 'gone' || state === 'failed') ? [h('div', relative(last.start)), smallLine(clock(last.start))] : nextRun(instance)));
}
