// A month of a task's runs, in the task's zone. A day lists its runs, and begins the range of a backfill.

// A month takes many queries, so it is read again only after a run has ended, and not too often.
const monthRest = {quiet: 6000, busy: 60000};
const dayWords = {succeeded: 'succeeded', failed: 'failed', dropped: 'not run'};

const hasCalendar = task => !task.instances && !['orphaned', 'disabled'].includes(task.state) && task.schedule.kind !== 'oneTime';

async function loadMonth({month, day}, task, before) {
  const asked = month || day.slice(0, 7), ended = `${task.runs} ${task.dropped}`;
  const rested = Date.now() - before?.readAt > monthRest[before?.busy ? 'busy' : 'quiet'] || !before?.busy && task.backfill?.done !== before?.backfilled;
  if (before?.days && before.asked === asked && (before.ended === ended || !rested)) return before;
  return {...await read({api: 'month', name: task.name, month: asked}), asked, ended, backfilled: task.backfill?.done, readAt: Date.now()};
}

function calendarCard(task) {
  if (!task.month) return null;
  const {month, today, days, busy, failure} = task.month;
  if (failure) return card('calendar', 'Calendar', null, failureNote('The month', task.month));
  const first = new Date(`${month}-01T00:00Z`), turned = by => new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + by));
  const turn = (id, label, text, by) => h(`button#${id}`, {'aria-label': label, onclick: () => adjust({month: turned(by).toISOString().slice(0, 7)})}, text);
  const dates = Array.from({length: (turned(1) - first) / 86400000}, (_, i) => `${month}-${String(i + 1).padStart(2, '0')}`);
  // The days are one stop for Tab, and the arrow keys move among them.
  const stop = [view.day, today].find(date => dates.includes(date)) ?? dates[0];

  return card('calendar', first.toLocaleDateString('en', {month: 'long', year: 'numeric', timeZone: 'UTC'}),
    h('div.buttons', turn('month-before', 'The month before', '‹', -1), turn('month-after', 'The month after', '›', 1)),
    h('div.card-body',
      h('div.weekdays', {'aria-hidden': true}, ['Mo', 'Tu', 'We', 'Th', 'Fr', 'Sa', 'Su'].map(name => h('small', name))),
      h('div#days', {onkeydown: moveAmongDays}, dates.map((date, i) => h('button', {
        key: date, class: days[date] && toneOf(days[date]), style: {gridColumnStart: i ? '' : (first.getUTCDay() + 6) % 7 + 1},
        'aria-label': `${date}: ${dayWords[days[date]] ?? 'nothing in the history'}`, 'aria-current': date === today && 'date', 'aria-disabled': date > today,
        'aria-pressed': String(view.day <= date && date <= (view.until || view.day)), tabindex: date === stop ? 0 : -1,
        onclick: ({shiftKey}) => date <= today && chooseDay(date, shiftKey),
      }, String(i + 1)))),
      h('div.beside',
        h('small', busy ? 'This month has so many runs that any failed attempt marks its day.' : 'Red failed for good, and amber never ran.'),
        task.backfillable && actButton(task, 'backfill', 'Backfill', askBackfill))));
}

function chooseDay(date, extend) {
  const [day, until] = [date, extend && view.day || date].sort();
  go({day, until: until === day ? '' : until, month: date.slice(0, 7), outcome: '', older: ''});
}

function moveAmongDays(event) {
  const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7}[event.key], days = [...event.currentTarget.children];
  if (!step) return;
  event.preventDefault();
  days[days.indexOf(event.target) + step]?.focus();
}
