// The facts of a task or an instance.

// factList takes pairs of a label and what to show, and leaves out those that have nothing.
const factList = facts => h('dl', facts.filter(([, value]) => value).map(([label, value]) => h('div', {key: label}, h('dt', label), h('dd', value))));

function detailsCard(subject) {
  const {schedule: {kind, value, misfire, keys}, coming = [], next, declared, limited, lastSuccess} = subject;
  const settings = {[kind]: !['custom', 'afterTask'].includes(kind) && value, ...keys, misfire, scheduler: subject.scheduler, ...subject.policy};
  const tag = Object.entries(settings).filter(([, value]) => value).map(([key, value]) => `${key}:"${value}"`).join('\n');
  const [first, ...later] = coming, known = subject.state !== 'orphaned';
  const elsewhere = zone && first && fullClock(first) !== fullClock(first, browserZone);
  return card('details', 'Details', null, h('div.card-body', factList([
    ['Group', subject.group],
    [Date.parse(first) < serverNow - 1000 ? 'Due since' : 'Next run', first && [h('div', fullClock(first)), h('small', subject.held ? 'unless it is still held back' : relative(next ?? first)),
      elsewhere && h('small', `${fullClock(first, browserZone)} your time`)]],
    ['Then', later.length > 0 && later.map(time => h('div', fullClock(time)))],
    ['Snoozed', snoozeWords(subject.snoozes)],
    ['Limited', limited && limitWords(limited)],
    ['Last success', known && (lastSuccess ? `${clock(lastSuccess)} (${relative(lastSuccess)})` : 'none yet')],
    ['Attempts', known && `${count(subject.runs)} in all, ${count(subject.failures)} failed`],
    ['Dropped', subject.dropped > 0 && plural(subject.dropped, 'occurrence')],
    ['Cancelled', runsElsewhere(subject) && 'On this replica only. The others go on running it.'],
    ['Rescheduled', declared && `The code says: ${scheduleWords(declared)}`],
    ['Settings', tag && h('pre', tag)],
    ['Times are in', zone ?? browserZone],
  ])));
}
