// Times and durations in words.

// serverNow is the time of the latest answer: the browser's clock may be wrong.
let serverNow = Date.now();
// zone is that of all times in the view. A task's has its own, so that a day has one date. Otherwise it is the browser's.
let zone;

const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

function span(ms) {
  if (ms < 1) return '<1ms';
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${+(ms / 1000).toFixed(1)}s`;
  const s = Math.round(ms / 1000);
  const parts = [[Math.floor(s / 86400), 'd'], [Math.floor(s / 3600) % 24, 'h'], [Math.floor(s / 60) % 60, 'm'], [s % 60, 's']];
  const first = parts.findIndex(([n]) => n > 0);
  return parts.slice(first, first + 2).filter(([n]) => n > 0).map(part => part.join('')).join(' ');
}

const since = time => span(Math.max(1, Math.round((serverNow - Date.parse(time)) / 1000)) * 1000);

function relative(time) {
  const seconds = Math.round((Date.parse(time) - serverNow) / 1000);
  if (Number.isNaN(seconds)) return 'far off';
  if (seconds === 0) return 'now';
  return seconds > 0 ? `in ${span(seconds * 1000)}` : `${span(-seconds * 1000)} ago`;
}

// A format is slow to make, and a table has hundreds of times.
const formats = new Map();

function partsOf(time, timeZone) {
  if (!formats.has(timeZone)) {
    formats.set(timeZone, new Intl.DateTimeFormat('en-US', {
      timeZone, weekday: 'short', year: 'numeric', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23',
    }));
  }
  const p = Object.fromEntries(formats.get(timeZone).formatToParts(new Date(time)).map(({type, value}) => [type, value]));
  return {...p, date: `${p.day} ${p.month}`, time: `${p.hour}:${p.minute}:${p.second}`};
}

// clock leaves out today's date, and this year.
function clock(time) {
  if (Number.isNaN(+new Date(time))) return time;
  const then = partsOf(time, zone), now = partsOf(serverNow, zone);
  if (then.year !== now.year) return `${then.date} ${then.year}, ${then.time}`;
  return then.date === now.date ? then.time : `${then.date}, ${then.time}`;
}

function fullClock(time, timeZone = zone) {
  try {
    const {weekday, date, year, time: clock} = partsOf(time, timeZone);
    return `${weekday} ${date} ${year}, ${clock}`;
  } catch {
    return time; // The year is too far off, or the browser knows no zone by the server's name for it.
  }
}

// dateWords is for a date such as 2027-03-27, which has no zone.
const dateWords = date => fullClock(`${date}T00:00Z`, 'UTC').split(',')[0];
