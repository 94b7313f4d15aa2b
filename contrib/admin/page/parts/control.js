// Sending a control, and saying how it went.

// For each verb: the words for a control that is under way, that worked, and that failed.
const verbWords = {
  pause: ['Pausing', 'Paused', 'pause'],
  resume: ['Resuming', 'Resumed', 'resume'],
  runNow: ['Asking for a run of', 'Asked for a run of', 'run'],
  retry: ['Asking for a retry of', 'Asked for a retry of', 'retry'],
  reschedule: ['Rescheduling', 'Rescheduled', 'reschedule'],
  reset: ['Resetting the schedule of', 'Reset the schedule of', 'reset the schedule of'],
  interrupt: ['Interrupting', 'Interrupted', 'interrupt'],
  cancel: ['Cancelling', 'Cancelled', 'cancel'],
  backfill: ['Asking for a backfill of', 'Asked for a backfill of', 'backfill'],
  cancelBackfill: ['Cancelling the backfill of', 'Cancelled the backfill of', 'cancel the backfill of'],
  delete: ['Deleting', 'Deleted', 'delete'],
};

// doubleClick is how long a task's buttons rest after a click, or after they come under the pointer.
const doubleClick = 500;

// underWay has the progress of the control that each task has in flight, by the task's name.
const underWay = new Map();
// resting counts the reasons for which a task's buttons are disabled, by its name.
const resting = new Map();

// restButtons disables a task's buttons until done, and at least for a double click.
async function restButtons(name, done) {
  const change = by => {
    resting.set(name, (resting.get(name) ?? 0) + by);
    if (!resting.get(name)) resting.delete(name);
    for (const row of $('#tasks tbody').children) enableRowButtons(row);
    enableDetailButtons();
  };
  change(1);
  await Promise.all([done, new Promise(resolve => setTimeout(resolve, doubleClick))]);
  change(-1);
}

// control sends a command for a task, says how it goes, and reports whether it worked.
function control(task, command) {
  if (resting.has(task.name)) return Promise.resolve(false);
  const worked = sendControl(task, command);
  restButtons(task.name, worked.then(refresh));
  return worked;
}

let toastTimer;

function showToast(result) {
  showText($('#toast'), [...underWay.values(), result].filter(Boolean).join('\n'));
  clearTimeout(toastTimer);
  if (result) toastTimer = setTimeout(showToast, 4000);
}

async function sendControl({name, sharedState}, command) {
  const [doing, done, todo] = verbWords[command.verb];
  const what = command.key ? `instance ${command.key} of ${name}` : name;
  // The dialog may be closed, or show another task, by the time that the answer comes.
  const inDialog = () => view.task === name;
  underWay.set(name, `${doing} ${what}…`);
  showToast();
  if (inDialog()) showNote(underWay.get(name), 'notice');
  const failure = await call({api: 'control'}, {...command, task: name}).then(() => null, error => error);
  underWay.delete(name);

  const reach = !sharedState ? '' : command.verb === 'cancel' ? ' on this replica only' : ' across all replicas';
  const text = failure ? `Could not ${todo} ${what}: ${failure.message}` : `${done} ${what}${reach}`;
  showToast(!failure && !inDialog() && text);
  if (inDialog()) showNote(text, failure ? 'alert' : 'notice');
  else if (failure) keepFailure(text);
  // A panel's button may be far below the note.
  if (failure && inDialog()) $('#detail-note').scrollIntoView({block: 'nearest'});
  return !failure;
}

// keepFailure shows a failure until it is dismissed.
function keepFailure(text) {
  const item = $('#failures').appendChild(element('li', 'alert'));
  item.append(element('span', '', text), Object.assign(element('button', '', 'Dismiss'), {onclick: () => item.remove()}));
}

// The second click of a double click lands on whatever the first put there, so no button takes it.
let lastClick = -Infinity;
addEventListener('click', event => {
  if (event.detail > 1 && event.timeStamp - lastClick < 3 * doubleClick && event.target.closest('button')) {
    event.preventDefault();
    event.stopPropagation();
  }
  lastClick = event.timeStamp;
}, true);
