// The limits, with what holds each and what waits for it.

function limitsCard(limits) {
  return limits && card('limits', 'Limits', null, h('ul.rows', limits.map(({rule, waiting, tasks}) => h('li', {key: rule + tasks[0].name},
    h('div', h('code', rule), h('small', {class: waiting > 0 && 'warn'}, waiting ? `${count(waiting)} waiting` : 'nothing waits')),
    h('div', tasks.map(limitUse))))));
}

function limitUse({name, running, waiting, holders = [], groups}) {
  const holder = run => run.key ? h('a', {href: linkTo(name, run.key)}, run.key) : dotted(`a run since ${clock(run.start)}`, attemptWords(run));
  return h('p', {key: name},
    h('a.name', {href: linkTo(name)}, name), ' ',
    h('span.muted',
      dotted(`${count(running)} running`, waiting && `${count(waiting)} waiting${groups ? ` in ${listed(groups)}` : ''}`),
      holders.map((run, i) => [i ? ', ' : ' · held by ', holder(run)])));
}
