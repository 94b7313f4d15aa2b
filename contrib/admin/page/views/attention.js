// What is wrong, above the list. With nothing wrong it is one quiet line.

function attentionCard({attention, unhealthy, counts}) {
  const {total = 0, tasks = []} = attention ?? {};
  if (!total) {
    const calm = view.q.trim() ? 'No task that matches needs attention' : 'No task needs attention';
    return !unhealthy && h('section.card#attention', h('div.card-head', h('h2', status('succeeded', dotted(calm, counts.paused && `${count(counts.paused)} paused`)))));
  }
  return h('section.card#attention',
    h('div.card-head',
      h('h2', status('failed', `${plural(total, 'task needs', 'tasks need')} attention`)),
      total > tasks.length && h('a#all-problems', {href: link({state: 'attention', page: '1'})}, `Show all ${count(total)}`)),
    h('ul', {steady: true}, tasks.map(task => h('li', {key: task.name},
      h('a.name', {href: linkTo(task.name)}, task.name),
      h('span.tag', {class: toneOf(task.problems[0])}, task.problems[0]),
      h('p', h('span', task.trouble), has(task, 'failing') && task.last.error && h('code', task.last.error))))));
}
