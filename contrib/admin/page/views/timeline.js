// The picture of a task's recent and coming runs.

// Heights differ as well as colours, for those who cannot tell the colours apart.
const markShapes = {good: [8, 12], bad: [3, 22], warn: [24, 2]};

// timeline draws a task's runs from reach before now to reach after it.
function timeline(task, reach) {
  const x = time => Math.min(100, Math.max(0, 50 + 50 * (new Date(time) - serverNow) / reach));
  // A mark's stroke keeps the shortest run visible.
  const mark = (from, to, kind, [y, height], title) =>
    h('rect', {class: kind, x: `${x(from)}%`, width: `${Math.max(x(to) - x(from), 0.05)}%`, y, height}, h('title', title));
  const end = record => Date.parse(record.start) + record.durationMs;

  const records = recordsOf(task), recent = records.filter(record => end(record) >= serverNow - reach), coming = task.coming ?? [];
  // An empty stretch must not look like a time without runs.
  const oldest = x(records[0]?.start ?? serverNow), forgotten = oldest > 0 && task.runs > records.filter(record => record.outcome !== 'dropped').length;

  return h('svg', {role: 'img', 'aria-label': `${recent.length} recent records, ${coming.length}${task.moreComing ? ' or more' : ''} coming runs`},
    h('line.track', {x1: 0, x2: '100%', y1: 14, y2: 14}),
    forgotten && h('line.forgotten', {x1: 0, x2: `${oldest}%`, y1: 14, y2: 14}, h('title', task.historyError ?? 'Older runs are no longer in the history')),
    recent.map(record => {
      // A follower's occurrence did not wait from its logical time, which may be long ago.
      const from = record.outcome === 'dropped' && record.reason !== 'firstFailed' ? record.scheduled : record.start, tone = toneOf(record.outcome);
      return mark(from, end(record), tone, markShapes[tone] ?? markShapes.warn, dotted(`${clock(from)} ${outcomeWords(record.outcome)}`, recordWords(record), record.error));
    }),
    task.moreComing && mark(coming.at(-1), serverNow + reach, 'more', [11, 6], 'More runs than can be drawn'),
    coming.map(time => h('circle.coming', {class: task.moreComing && 'dense', cx: `${x(time)}%`, cy: 14, r: 3}, h('title', clock(time)))),
    task.runningSince && mark(task.runningSince, serverNow, 'running', [11, 6], `Running since ${clock(task.runningSince)}`),
    task.active > 0 && h('circle.busy', {cx: '50%', cy: 14, r: 4}));
}
