// One occurrence at a glance: the state of each shard, and of each task in its chain.

const isChained = task => !!(task.policy?.shards || task.follows || task.followers);

// mostCells bounds the cells for shards. Beyond it, each stands for several, and has the stage of the worst.
const mostCells = 200, mostNumbered = 32;
const stagesWorstFirst = ['failed', 'retrying', 'snoozed', 'running', 'waiting', 'unknown', 'succeeded'];
const stageWords = {skipped: 'does not follow a manual run', unknown: 'not in the history', dropped: 'not run'};

function occurrenceCard(task) {
  const {occurrence} = task;
  if (!occurrence) return null;
  const {scheduled, manual, failure} = occurrence;
  return card('occurrence', scheduled ? `${manual ? 'Manual run' : 'Occurrence'} of ${fullClock(scheduled)}` : 'Occurrence',
    view.at && h('a', {href: link({at: ''})}, 'Show the latest'),
    failure ? failureNote('It', occurrence) : h('ol.chain.card-body', chainItem(task, occurrence)));
}

function chainItem(task, {task: name, scheduled, manual, stage, shards, error, retry, followers}) {
  const subject = name === task.name ? task : {name, failed: scheduled, followers: followers?.map(follower => follower.task), sharedState: task.sharedState};
  return h('li', {key: name},
    h('div.link',
      name === task.name ? h('b', name) : h('a.name', {href: link({...taskDefaults, task: name, at: view.at})}, name),
      status(stage, stageWords[stage] ?? stage),
      shards?.length > 0 && shardCells(shards),
      retry && actButton(subject, 'retry', 'Retry', askRetry),
      !retry && !manual && stage === 'failed' && subject.backfillable && actButton(subject, 'backfill', 'Retry', () => askBackfillOne(subject, scheduled))),
    error && h('pre', {class: toneOf(stage)}, error),
    followers && h('ol', followers.map(follower => chainItem(task, follower))));
}

function shardCells(shards) {
  const size = Math.ceil(shards.length / mostCells), numbered = shards.length <= mostNumbered, cells = [];
  for (let first = 0; first < shards.length; first += size) {
    const some = shards.slice(first, first + size), stage = stagesWorstFirst.find(stage => some.includes(stage));
    const title = `${size > 1 ? `Shards ${first} to ${first + some.length - 1}` : `Shard ${first}`}: ${stage}`;
    cells.push(h('i', {class: toneOf(stage), title, role: 'img', 'aria-label': title}, numbered && String(first)));
  }
  const counts = stagesWorstFirst.map(stage => [stage, shards.filter(other => other === stage).length]).filter(([, n]) => n);
  return h('div.shards', {class: numbered && 'numbered'}, cells, h('small', dotted(...counts.map(([stage, n]) => `${count(n)} ${stage}`))));
}
