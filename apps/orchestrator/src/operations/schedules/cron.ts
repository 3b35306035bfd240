import { messageOf } from '@belay/messages';
import { Cron } from 'croner';

const FORM = 'Give minute, hour, day, month and weekday, such as "0 9 * * MON-FRI".';
const NICKNAMES = ['hourly', 'daily', 'midnight', 'weekly', 'monthly', 'yearly', 'annually'];

/** By croner's names, in the order of a line. */
const FIELDS = [
  { key: 'minute', name: 'minute', first: 0, last: 59 },
  { key: 'hour', name: 'hour', first: 0, last: 23 },
  { key: 'day', name: 'day', first: 1, last: 31 },
  { key: 'month', name: 'month', first: 1, last: 12, names: 'JAN to DEC' },
  { key: 'dayOfWeek', name: 'weekday', first: 0, last: 7, names: 'SUN to SAT' },
];

/** Reads a line as classic cron does, where croner differs. It throws for one that cannot be read. */
export function cronOf(line: string, timezone: string): Cron {
  const fields = line
    .split(/\s+/)
    .map((field, i) => field.replace(/(?<=^|,)(\w+)\//g, `$1-${FIELDS[i]?.last}/`));
  const [, , day, , weekday] = fields;
  return new Cron(fields.join(' '), {
    timezone,
    mode: '5-part',
    // By croner's default rule, "30 2,14 * * *" would run twice when the clocks go back.
    fixedTimeRule: 'no-wildcard',
    // Classic cron looks only at the first character, so a star with a step counts as a star.
    domAndDow: [day, weekday].some((field) => field?.startsWith('*')),
  });
}

function fixFor(value: string, message: string, field: (typeof FIELDS)[number]): string {
  const { first, last, names } = field;
  const [, from, to] = /^(\w+)-(\w+)$/.exec(value) ?? [];
  if (message.includes('larger than') && value.includes('-'))
    return `A range cannot run backwards. Split it in two${from ? `: ${from}-${last},${first}-${to}` : ''}.`;
  if (/\bstep/.test(message))
    return `Write a step as */2 or ${first}-${last}/2, with a size from 1 to ${last}. For a longer interval, use everySeconds.`;
  return `Give ${first} to ${last}${names ? ` or ${names}` : ''}, or a list, range or step of these.`;
}

export function faultOfCron(line: string, timeZone: string, now: number): string | undefined {
  if (line.startsWith('@')) {
    if (!NICKNAMES.includes(line.slice(1).toLowerCase()))
      return `There is no "${line}". Use one of @${NICKNAMES.join(', @')}, or everySeconds.`;
  } else if (!/^[^\s:]+(\s+[^\s:]+){4}$/.test(line)) {
    // croner would take a date for a pattern.
    return /^(CRON_)?TZ=/.test(line)
      ? 'Give the time zone in timeZone, and only the five fields here.'
      : `${FORM} It takes no seconds, year or command. For less than a minute, use everySeconds.`;
  }
  try {
    const next = cronOf(line, timeZone).nextRun(new Date(now));
    return next === null ? 'No date matches this. Check its day and month.' : undefined;
  } catch (error) {
    const { field: key, value } = error as { field?: string; value?: string };
    const at = FIELDS.findIndex((one) => one.key === key);
    const field = FIELDS[at];
    if (!field) return `${messageOf(error)} ${FORM}`;
    // croner quotes the line as cronOf spelled it out.
    const written = line.split(/\s+/)[at] ?? '';
    const shown = value && written.includes(value) ? value : written;
    return `Its ${field.name} cannot be "${shown}". ${fixFor(shown, messageOf(error), field)}`;
  }
}
