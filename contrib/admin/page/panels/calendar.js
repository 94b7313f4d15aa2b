// A month of the open task's runs, in the task's zone. A day opens its runs, and starts the
// range of a backfill.

// A month takes many queries, so it is read again only after a run has ended, and not too often.
const monthRest = {quiet: 6000, busy: 60000};
const dayWords = {succeeded: 'succeeded', failed: 'failed', dropped: 'not run'};

addTaskPanel({
  title: 'Calendar',
  applies: task => !task.instances && task.state !== 'orphaned' && task.schedule.kind !== 'oneTime' && task.verbs.join() !== 'cancel',
  async show(body, task) {
    const calendar = body.calendar ??= newCalendar(body, task.name);
    calendar.form.hidden = !task.backfillable;
    const ended = `${task.runs} ${task.dropped}`, backfilled = task.backfill?.done;
    const rested = Date.now() > calendar.restUntil || !calendar.busy && backfilled !== calendar.backfilled;
    if (ended === calendar.ended || !rested) return;
    await readMonth(calendar);
    Object.assign(calendar, {ended, backfilled});
    if (calendar.from) await Promise.all([readDays(calendar), previewBackfill(calendar)]);
  },
});

function newCalendar(body, name) {
  body.className = 'calendar';
  body.append($('#calendar-panel').content.cloneNode(true));
  // The month is empty until the service has said which is the present one.
  const calendar = {body, name, month: '', from: '', to: '', restUntil: 0, form: $('#backfill', body)};
  const turn = by => {
    if (!calendar.month) return;
    const [year, month] = calendar.month.split('-');
    calendar.month = new Date(Date.UTC(year, month - 1 + by)).toISOString().slice(0, 7);
    readMonth(calendar).catch(error => setText($('#month-note', body), `The month could not be read: ${error.message}`));
  };
  $('#month-before', body).onclick = () => turn(-1);
  $('#month-after', body).onclick = () => turn(1);
  $('#days', body).onclick = ({target: {key: date}, shiftKey}) => {
    if (!date) return;
    [calendar.from, calendar.to] = [date, shiftKey && calendar.from || date].sort();
    markChosenDays(calendar);
    readDays(calendar);
    calendar.form.elements.from.value = calendar.from;
    calendar.form.elements.to.value = calendar.to;
    previewBackfill(calendar);
  };
  calendar.form.oninput = () => previewBackfill(calendar);
  calendar.form.onsubmit = event => {
    event.preventDefault();
    if (calendar.previewed) control(detailTask, {verb: 'backfill', ...calendar.previewed});
  };
  previewBackfill(calendar);
  return calendar;
}

async function readMonth(calendar) {
  const {body, name, month: asked} = calendar;
  const {month, zone, today, days, busy} = await call({api: 'month', name, month: asked});
  if (calendar.month !== asked) return;
  Object.assign(calendar, {month, busy, restUntil: Date.now() + monthRest[busy ? 'busy' : 'quiet']});
  const first = new Date(`${month}-01T00:00Z`);
  setText($('#month', body), first.toLocaleDateString(undefined, {month: 'long', year: 'numeric', timeZone: 'UTC'}));
  const length = new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)).getUTCDate();
  const dates = Array.from({length}, (_, i) => `${month}-${String(i + 1).padStart(2, '0')}`);
  syncChildren($('#days', body), dates, date => date, date => element('button', '', +date.slice(8)), (button, date) => {
    button.className = days[date] ? toneOf(days[date]) : 'none';
    button.title = button.ariaLabel = `${date}: ${dayWords[days[date]] ?? 'nothing in the history'}`;
    button.ariaCurrent = date === today ? 'date' : null;
    button.disabled = date > today;
  });
  $('#days', body).firstChild.style.gridColumnStart = (first.getUTCDay() + 6) % 7 + 1;
  markChosenDays(calendar);
  setText($('#month-note', body), `Days in ${zoneWords(zone)}, as far as the history reaches. ` + (busy
    ? 'This month has so many runs that any failed attempt marks its day, even if a retry succeeded.'
    : 'Red has a failure that no later run made good; amber, an occurrence that never ran.'));
}

function markChosenDays({body, from, to}) {
  for (const button of $('#days', body).children) button.ariaPressed = from <= button.key && button.key <= to;
}

// readDays lists the latest runs of the chosen days, after any failed ones that would be left out.
async function readDays(calendar) {
  const {body, name, from, to} = calendar;
  const read = outcome => call({api: 'history', name, from, to, outcome});
  let entries;
  try {
    const {records, next} = await read('all');
    const failed = next ? await Promise.all(['failed', 'panicked', 'timedOut', 'crashed', 'interrupted', 'dropped'].map(read)) : [];
    const shown = new Map([...failed.flatMap(page => page.records), ...records].map(record => [JSON.stringify(record), record]));
    const days = from === to ? from : `${from} to ${to}`;
    entries = [next ? `The latest failures and runs for ${days}` : records.length ? `The runs for ${days}` : `The history has nothing for ${days}.`, ...shown.values()];
  } catch (error) {
    entries = [`The runs could not be read: ${error.message}`];
  }
  if (from === calendar.from && to === calendar.to) showRecords($('#day-records', body), entries);
}

// previewBackfill lets the form be sent only once it has said what that would run.
async function previewBackfill(calendar) {
  const {form, name} = calendar;
  const {from, to, onlyMissing} = form.elements;
  const range = calendar.range = {from: from.value, to: to.value, onlyMissing: onlyMissing.checked};
  const show = (text, tone, n) => {
    if (calendar.range !== range) return;
    Object.assign($('output', form), {textContent: text, className: tone});
    calendar.previewed = n ? range : null;
    Object.assign($('button', form), {textContent: n ? `Backfill ${count(n)}` : 'Backfill', unready: !n});
    enableDetailButtons();
  };
  if (!range.from.trim() || !range.to.trim()) return show('Run past occurrences again\nClick a day, and shift-click another for a range.', '');
  if (JSON.stringify(range) !== JSON.stringify(calendar.previewed)) show($('output', form).textContent, $('output', form).className);
  try {
    const {times, zone} = await call({api: 'backfill', name, ...range});
    const n = times.length;
    show([n ? `${count(n)} ${n > 1 ? 'occurrences' : 'occurrence'} would run` : 'Nothing would run',
      n > 0 && `${n > 1 ? 'From ' : ''}${clockAndZone(times[0], zone)}`, n > 1 && `To ${clockAndZone(times.at(-1), zone)}`].filter(Boolean).join('\n'), '', n);
  } catch (error) {
    show(error.message, 'bad');
  }
}
