// The latest runs of the open task.

addTaskPanel({
  title: 'History',
  applies: task => task.state !== 'orphaned',
  show(body, task) {
    const list = body.firstChild ?? body.appendChild(Object.assign(element('ol', 'records'), {id: 'history'}));
    const entries = recordsOf(task).toReversed();
    if (task.historyError) entries.unshift(`The history could not be read: ${task.historyError}`);
    if (entries.length === 0) entries.push(task.running ? 'No run has ended yet.' : 'It has not run yet.');
    showRecords(list, entries);
  },
});

// showRecords fills a list with records, and with remarks that are given as strings.
function showRecords(list, entries) {
  // A stack that is being read stays, even when its run has left the history.
  const beingRead = item => $('details[open]', item) || item.contains(document.activeElement) ||
    !getSelection().isCollapsed && item.contains(getSelection().anchorNode);
  syncChildren(list, entries, entry => JSON.stringify(entry),
    entry => typeof entry === 'string' ? element('li', 'plain', entry) : historyItem(entry), undefined, beingRead);
}

function historyItem(record) {
  const item = element('li');
  const time = element('time', '', clock(record.outcome === 'dropped' ? record.scheduled : record.start));
  if (record.scheduled) time.title = `Scheduled for ${clock(record.scheduled, 'full')}`;
  item.append(time, element('b', toneOf(record.outcome), outcomeWords(record.outcome)), element('span', '', recordWords(record)));
  if (record.error) item.append(element('pre', '', record.error));
  if (record.stack) {
    item.appendChild(element('details')).append(element('summary', '', 'Stack'), element('pre', '', record.stack));
  }
  return item;
}
