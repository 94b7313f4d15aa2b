// Sending a control, and saying how it went. Its subject is a task, or an instance with its method's name.

// For each verb: the words for a control that has worked, and for one that has not.
const verbWords = {
  pause: ['Paused', 'pause'],
  resume: ['Resumed', 'resume'],
  resumeAndCatchUp: ['Resumed', 'resume'],
  runNow: ['Asked for a run of', 'run'],
  retry: ['Asked for a retry of', 'retry'],
  retryAll: ['Asked for a retry of', 'retry the instances of'],
  reschedule: ['Rescheduled', 'reschedule'],
  reset: ['Reset the schedule of', 'reset the schedule of'],
  interrupt: ['Interrupted', 'interrupt'],
  cancel: ['Cancelled', 'cancel'],
  backfill: ['Asked for a backfill of', 'backfill'],
  cancelBackfill: ['Cancelled the backfill of', 'cancel the backfill of'],
  delete: ['Deleted', 'delete'],
  deleteAll: ['Deleted', 'delete the instances of'],
  forget: ['Forgot', 'forget'],
};

const nameOf = ({name, key}) => key ? `${key} of ${name}` : name;

// busy has the names of the subjects that have a request in flight.
const busy = new Set();

// whileBusy rests a subject's buttons until work is done. A failure stays on screen until it is dismissed.
async function whileBusy(subject, verb, work) {
  busy.add(nameOf(subject));
  render();
  try {
    return await work();
  } catch (error) {
    say(`Could not ${verbWords[verb][1]} ${nameOf(subject)}: ${error.message}`, {failed: true});
  } finally {
    busy.delete(nameOf(subject));
    render();
  }
}

const send = (subject, command) => whileBusy(subject, command.verb, async () => {
  const what = nameOf(subject), slow = setTimeout(say, 1000, `Waiting for the service to ${verbWords[command.verb][1]} ${what}…`, {lasting: true});
  try {
    const {count: reached} = await call({api: 'control'}, {...command, task: subject.name, key: subject.key});
    const reach = !subject.sharedState ? '' : command.verb === 'cancel' ? ' on this replica only' : ' across all replicas';
    say(`${verbWords[command.verb][0]} ${reached === undefined ? what + reach : `${plural(reached, 'instance')} of ${what}`}`);
  } finally {
    clearTimeout(slow);
    await refresh();
  }
});

// lookFirst reads what a question needs. It gives nothing if that failed, or if the person has moved on meanwhile.
async function lookFirst(subject, verb, query) {
  const asked = view;
  const answer = await whileBusy(subject, verb, () => call({name: subject.name, ...query}));
  return view === asked && !$('dialog').open ? answer : undefined;
}

let messages = [];

// say replaces the last message, unless that told of a failure. A lasting one stays until it is replaced.
function say(text, {failed, lasting} = {}) {
  const message = {text, failed}, others = () => messages.filter(other => other !== message);
  const show = next => {
    messages = next;
    keepingFocus(() => patch($('#messages'), messages.map(({text, failed, dismiss}) => failed
      ? h('p.alert', {key: text}, h('span', text), h('button', {onclick: dismiss}, 'Dismiss'))
      : h('p#toast', text))));
  };
  message.dismiss = () => show(others());
  show([...messages.filter(other => other.failed && other.text !== text), message]);
  if (!failed && !lasting) setTimeout(message.dismiss, 5000);
}
