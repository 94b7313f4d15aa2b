// The picture of a task's recent and coming runs.

function shape(tag, attributes, title) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (title) node.appendChild(shape('title', {})).textContent = title;
  return node;
}

// timeline draws a task's runs from reach before now to reach after it.
function timeline(task, reach) {
  const picture = shape('svg', {role: 'img'});
  const x = ms => Math.min(100, Math.max(0, 50 + 50 * (ms - serverNow) / reach));
  // A bar's stroke keeps the shortest run visible.
  const bar = (from, to, kind, y, height, title) => picture.append(shape('rect', {
    class: kind, x: `${x(from)}%`, width: `${Math.max(x(to) - x(from), 0.05)}%`, y, height,
  }, title));

  picture.append(shape('line', {class: 'track', x1: 0, x2: '100%', y1: 14, y2: 14}));

  // An empty stretch must not look like a time without runs.
  const records = recordsOf(task);
  const oldest = records.length ? Date.parse(records[0].start) : serverNow;
  if (task.runs > records.filter(record => record.outcome !== 'dropped').length && x(oldest) > 0) {
    picture.append(shape('line', {class: 'forgotten', x1: 0, x2: `${x(oldest)}%`, y1: 14, y2: 14},
      task.historyError ?? 'Older runs are no longer in the history'));
  }

  let shown = 0;
  for (const record of records) {
    const dropped = record.outcome === 'dropped';
    // A follower's occurrence did not wait from its logical time, which may be long ago.
    const from = Date.parse(dropped && record.reason !== 'firstFailed' ? record.scheduled : record.start);
    const to = Date.parse(record.start) + record.durationMs;
    if (to < serverNow - reach) continue;
    const title = [`${clock(from)} ${outcomeWords(record.outcome)}`, recordWords(record), record.error].filter(Boolean).join('\n');
    const tone = toneOf(record.outcome);
    // Heights differ too, for those who cannot tell the colours apart.
    const [y, height] = {good: [8, 12], bad: [3, 22], warn: [24, 2]}[tone];
    bar(from, to, tone, y, height, title);
    if (!dropped) shown++;
  }

  const coming = task.coming ?? [];
  const last = Date.parse(coming.at(-1));
  if (task.moreComing) bar(last, serverNow + reach, 'more', 11, 6, 'More runs than can be drawn');
  for (const time of coming) {
    picture.append(shape('circle', {class: task.moreComing ? 'coming dense' : 'coming', cx: `${x(Date.parse(time))}%`, cy: 14, r: 3}, clock(time)));
  }
  for (const run of task.running ?? []) {
    if (run.start) bar(Date.parse(run.start), serverNow, 'running', 11, 6, `Running ${runWords(run)}`);
  }
  if (task.active > 0) picture.append(shape('circle', {class: 'busy', cx: '50%', cy: 14, r: 5}, 'Running'));

  picture.setAttribute('aria-label', `${shown} recent runs, ${coming.length}${task.moreComing ? ' or more' : ''} coming`);
  return picture;
}
