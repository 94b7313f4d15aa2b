// The progress of an occurrence in shards, and of a backfill. Each keeps its height, so that
// what is below does not move.

addTaskPanel({
  title: 'Shards',
  applies: task => !!(task.policy?.shards || task.shards),
  show(body, {shards, active, policy}) {
    if (!body.firstChild) body.append(newProgress('shards'));
    if (!shards) return showProgress(body.firstChild, `None is under way. Each occurrence has ${count(policy.shards)}.`, 1, {});
    const {scheduled, total, succeeded, failed} = shards;
    showProgress(body.firstChild, dotted(`${count(succeeded)} of ${count(total)} succeeded`, failed && `${count(failed)} failed`,
      active && `${count(active)} running`, `scheduled for ${clock(scheduled)}`), total, {good: succeeded, bad: failed, busy: active});
  },
});

addTaskPanel({
  title: 'Backfill',
  applies: task => !!task.backfill,
  show(body, task) {
    if (!body.firstChild) {
      body.append(newProgress('backfill-progress'), panelButton('Cancel the rest', () => control(detailTask, {verb: 'cancelBackfill'})));
      body.className = 'beside';
    }
    const {first, last, total, done, failed, active, cancelled} = task.backfill;
    const state = cancelled ? 'Cancelled' : !active ? 'Finished' : task.pausedAt ? 'Held by the pause' : 'Under way';
    showProgress(body.firstChild, dotted(`${state}: ${count(done)} of ${count(total)} done`, failed && `${count(failed)} failed`,
      `${clock(first, 'near')} to ${clock(last, 'near')}`), total, {good: done - failed, bad: failed});
    body.lastChild.hidden = !active || cancelled || task.verbs.length === 0;
  },
});

function newProgress(id) {
  const progress = Object.assign(element('div', 'progress'), {id});
  progress.append(element('div'), element('p'));
  return progress;
}

// showProgress draws a part of the bar for each tone in parts.
function showProgress(progress, text, total, parts) {
  syncChildren(progress.firstChild, Object.entries(parts), ([tone]) => tone, ([tone]) => element('i', tone),
    (part, [, n]) => part.style.width = `${100 * n / total}%`);
  setText(progress.lastChild, text);
}
