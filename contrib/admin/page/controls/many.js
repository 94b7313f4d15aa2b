// The controls of many instances.

const countWords = found => found.more ? `${count(found.count)} or more instances` : plural(found.count, 'instance');

const undoWords = verb => verb.startsWith('delete') && 'Their data goes with them, and this cannot be undone.';

// askListed is about exactly those instances, whatever the list holds by the time of the answer.
function askListed(method, verb, keys, onlyFailed) {
  const text = `${verb === 'retry' ? 'Retry' : 'Delete'} ${plural(keys.length, 'instance')}`;
  ask(method, `${text} of ${method.name}?`, () => [h('pre.keys', keys.join('\n')), undoWords(verb) && h('p', undoWords(verb))],
    () => [{text, command: {verb, keys, onlyFailed}, tone: verb === 'delete' ? 'danger' : 'primary'}]);
}

// askAllFailed is about the failed instances on all pages. It counts them first, and the service refuses it if they have become more.
async function askAllFailed(method, verb, prefix) {
  const found = await lookFirst(method, verb, {api: 'count', state: 'failed', prefix});
  if (!found) return;
  const text = `${verb === 'retryAll' ? 'Retry' : 'Delete'} ${countWords(found)}`;
  confirm(method, `${text} of ${method.name}?`, [
    `These are all that have failed${prefix ? ` and whose key begins with “${prefix}”` : ''}, on every page and whatever their error.`, undoWords(verb),
  ], text, {verb, prefix, onlyFailed: verb === 'deleteAll', seen: found.more ? {} : {count: found.count}}, verb === 'deleteAll' ? 'danger' : 'primary');
}
