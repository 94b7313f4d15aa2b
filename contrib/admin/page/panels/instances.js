// The instances of the open method, a page at a time in the order of their keys.

const instancesPerPage = 10;

addTaskPanel({
  title: 'Instances',
  applies: task => !!task.instances,
  show: (body, task) => readInstances(body.list ??= newInstanceList(body, task.name)),
});

function newInstanceList(body, name) {
  body.className = 'instances';
  body.append($('#instances-panel').content.cloneNode(true));
  // pages has, for each page up to the one shown, the key that it comes after.
  const list = {body, name, pages: [''], turn: 0};
  const change = edit => () => {
    edit();
    for (const open of body.querySelectorAll('details[open]')) open.open = false;
    readInstances(list).catch(error => showText($('#no-instances', body), `They could not be read: ${error.message}`));
  };
  $('#prefix', body).oninput = $('#only-failed', body).oninput = change(() => list.pages = ['']);
  $('#instances-before', body).onclick = change(() => list.pages.length > 1 && list.pages.pop());
  $('#instances-after', body).onclick = change(() => list.last !== list.pages.at(-1) && list.pages.push(list.last));
  return list;
}

async function readInstances(list) {
  const {body, name, pages} = list;
  const turn = ++list.turn;
  const prefix = $('#prefix', body).value, failed = $('#only-failed', body).checked;
  const {instances, more} = await call({api: 'instances', name, prefix, after: pages.at(-1), state: failed ? 'failed' : 'all', size: instancesPerPage});
  if (turn !== list.turn) return;
  list.last = instances.at(-1)?.key;
  // One that is open stays, even when it has run and is gone.
  const rows = $('#instances', body), isOpen = row => row.firstChild.open;
  syncChildren(rows, instances, ({key}) => key, ({key}) => newInstance(name, key), showInstance, isOpen);
  showText($('#no-instances', body), !instances.length && (pages.length > 1 ? 'There are no more.' : prefix || failed ? 'None matches.' : 'There are none.'));
  setDisabled($('#instances-before', body), pages.length === 1);
  setDisabled($('#instances-after', body), !more);
  await Promise.all([...rows.children].filter(isOpen).map(row => inspectInstance(name, row)));
}

function newInstance(name, key) {
  const row = $('#instance').content.firstElementChild.cloneNode(true);
  setText($('b', row), key);
  const asking = (ask, verb) => () => {
    row.deleting = ask;
    showInstanceButtons(row);
    if (verb) control(detailTask, {verb, key});
  };
  row.buttons = {
    runNow: panelButton('Run now', asking(false, 'runNow')),
    retry: panelButton('Retry', asking(false, 'retry')),
    pause: panelButton('Pause', asking(false, 'pause')),
    resume: panelButton('Resume', asking(false, 'resume')),
    delete: panelButton('Delete…', asking(true), 'danger'),
    confirm: panelButton('Delete it for good', asking(false, 'delete'), 'danger'),
    keep: panelButton('Keep it', asking(false)),
  };
  for (const [action, button] of Object.entries(row.buttons)) $('.buttons', row).appendChild(button).dataset.control = action;
  $('pre', row).hidden = true;
  row.firstChild.ontoggle = () => row.firstChild.open && inspectInstance(name, row);
  return row;
}

function showInstance(row, instance) {
  const {next, last, error} = row.instance = instance;
  showState($('.badge', row), instance);
  setText($('small', row), error ? 'cannot be read' : next ? relative(next) : last ? relative(last.start) : '');
  showInstanceButtons(row);
}

function showInstanceButtons({buttons, deleting, instance: {verbs}}) {
  const shown = deleting && verbs.includes('delete') ? ['confirm', 'keep'] : verbs;
  for (const [action, button] of Object.entries(buttons)) button.hidden = !shown.includes(action);
}

async function inspectInstance(name, row) {
  let instance, text;
  try {
    instance = await call({api: 'instance', name, key: row.key});
    text = [instance.error ?? scheduleWords(instance.schedule), instance.next && `Next run: ${clockAndZone(instance.next, instance.schedule.zone)}`,
      !instance.data && 'The application does not show its data.'].filter(Boolean).join('\n');
  } catch (error) {
    if (error.status !== 404) return setText($('p', row), `It could not be read: ${error.message}`);
    [instance, text] = [{state: 'gone', verbs: []}, 'It has succeeded, or was deleted.'];
  }
  showInstance(row, instance);
  setText($('p', row), text);
  showText($('pre', row), instance.data);
  // The key is in the heading already.
  showRecords($('.records', row), (instance.history ?? []).map(({key, ...record}) => record).reverse());
}
