// One instance, or what is known of it once it has gone.

const instanceScreen = {
  async load(view) {
    const [instance, searched] = await Promise.all([call({api: 'instance', name: view.task, key: view.key, orGone: true}), loadRuns(view)]);
    return {...instance, name: view.task, searched};
  },

  render: (instance, asked) => [
    heading([['All tasks', linkTo()], [view.task, linkTo(view.task)]], view.key, instance, instance && [
      verbButton(instance, 'runNow'), pauseButton(instance), instance.backfillable && actButton(instance, 'backfill', 'Backfill', askBackfill), verbButton(instance, 'delete'),
    ]),
    instance?.end && [h('p.notice#end', {class: instance.last?.outcome === 'succeeded' && 'good'}, instance.end), instance.history && runsCard(instance, asked)],
    instance && !instance.end && [
      troubleCard(instance),
      pauseNote(instance),
      h('div.columns',
        h('div', runsCard(instance, asked), card('data', 'Data', null, instance.data
          ? h('div.card-body', h('pre.block', indentJSON(instance.data)))
          : h('p.note', 'The application does not show it to you. It decides that with ', h('code', 'admin.WithInstanceData'), '.'))),
        h('aside', backfillCard(instance), detailsCard(instance))),
    ],
  ],
};

// indentJSON works on the text, since parsing would round a large number.
function indentJSON(text) {
  let depth = 0;
  const line = () => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]/g, token => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    return {'{': `{${line()}`, '[': `[${line()}`, ',': `,${line()}`, '}': `${line()}}`, ']': `${line()}]`, ':': ': '}[token] ?? token;
  });
}
