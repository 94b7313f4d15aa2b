// The form that runs past occurrences, and the progress of that.

function askBackfill(subject) {
  const values = {from: view.day, to: view.until || view.day, onlyMissing: !subject.key};
  const preview = previewed(() => values.from.trim() && values.to.trim() && {api: 'backfill', name: subject.name, key: subject.key ?? '', ...values}, () => draw());
  const onchange = ({target}) => {
    values.onlyMissing = target.checked;
    preview.update();
  };
  const number = () => preview.answer?.times?.length;
  const draw = ask(subject, `Backfill ${nameOf(subject)}`, () => [
    h('div.fields',
      field('First day', values, 'from', preview.update, {placeholder: 'YYYY-MM-DD', 'data-first': !values.from}),
      field('Last day', values, 'to', preview.update, {placeholder: 'YYYY-MM-DD'})),
    !subject.key && h('label.switch', h('input', {type: 'checkbox', name: 'onlyMissing', checked: values.onlyMissing, onchange}), 'Only those without a success'),
    h('output#preview', {class: preview.answer?.failure && 'bad'}, preview.answer && (preview.answer.failure ?? [
      h('b', number() ? `${plural(number(), 'occurrence')} will run` : 'Nothing would run'),
      h('span', preview.answer.days.words),
      number() > 0 && subject.followers && h('span', `${listed(subject.followers)} will follow each.`),
    ])),
  ], () => [{
    text: number() ? `Backfill ${count(number())}` : 'Backfill',
    command: number() && {verb: 'backfill', ...values, seen: {count: number()}},
  }]);
  preview.update();
}

// askBackfillOne is for a failed occurrence that the verb retry does not reach, since a later one has failed too.
const askBackfillOne = (task, scheduled) => confirm(task, `Retry ${task.name}?`, [
  `This makes one occurrence again, that of ${fullClock(scheduled)}. It is not the latest failure, so it runs as a backfill${task.policy?.shards ? ', in all its shards' : ''}.`,
  task.followers && `If it succeeds, ${listed(task.followers)} will follow.`,
], 'Retry', {verb: 'backfill', from: scheduled, to: new Date(Date.parse(scheduled) + 1).toISOString(), seen: {count: 1}});

function askCancelBackfill(subject) {
  const {total, done} = subject.backfill, left = subject.backfillTimes?.left;
  confirm(subject, `Cancel the backfill of ${nameOf(subject)}?`, [
    left ? `This gives up ${plural(left.count, 'occurrence')}: ${left.words}.` : `This gives up at most ${plural(total - done, 'occurrence')}.`,
    'A run in flight goes on.',
  ], 'Give up the rest', {verb: 'cancelBackfill'}, 'danger');
}

function backfillCard(subject) {
  if (!subject.backfill) return null;
  const {first, last, total, done, failed, active, cancelled} = subject.backfill, {ran, open, left} = subject.backfillTimes ?? {};
  const state = cancelled ? 'Cancelled' : active ? 'Under way' : 'Finished';
  return card('backfill', 'Backfill', active && !cancelled && subject.verbs.length > 0 && actButton(subject, 'cancelBackfill', 'Cancel the rest', askCancelBackfill),
    h('div.card-body',
      bar(total, {good: done - failed, bad: failed}),
      h('p', dotted(`${state}: ${count(done)} of ${count(total)} done`, failed && `${count(failed)} failed`)),
      factList([
        ['Range', !subject.backfillTimes && `${clock(first)} to ${clock(last)}`],
        ['Ran', ran?.words], ['Running', open?.words], [cancelled ? 'Left out' : 'Will run', left?.words],
      ])));
}
