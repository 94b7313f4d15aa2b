// The limits, with what holds each and what waits for it.

function limitsCard(limits) {
  return limits && card('limits', 'Limits', null, h('ul.rows', limits.map(({rule, waiting, tasks}) => h('li', {key: rule + tasks[0].name},
    h('div', h('b', ruleWords(rule)), h('small', {class: waiting > 0 && 'warn'}, waiting ? `${count(waiting)} waiting` : 'nothing waits')),
    h('div', tasks.map(limitUse))))));
}

// ruleWords spells out a bare number, which bounds the runs in flight.
const ruleWords = rule => rule.replace(/(?<=^|: )(\d+)(?=$| per group)/, '$1 at once');

function limitUse({name, running, waiting, holders, groups}) {
  const holder = run => run.key ? h('a', {href: linkTo(name, run.key)}, run.key) : run.shards ? `shard ${run.shard}` : `the run of ${clock(run.scheduled)}`;
  return h('p', {key: name},
    h('a.name', {href: linkTo(name)}, name),
    h('span.muted', dotted(`${count(running)} running`, waiting && `${count(waiting)} waiting${groups ? ` in ${listed(groups)}` : ''}`)),
    holders && h('small', holders.map((run, i) => [i ? ', ' : 'Held by ', holder(run)])));
}
