import { cronOf, faultOfCron } from './cron.ts';

/** A Monday. */
const NOW = Date.parse('2029-01-01T00:00Z');

it.each([
  ['0 6 8-14 * */7', ['01-14T06:00', '02-11T06:00', '03-11T06:00']],
  ['0 6 */2 * MON', ['01-01T06:00', '01-15T06:00', '01-29T06:00']],
  ['0 6 */1 * TUE', ['01-02T06:00', '01-09T06:00', '01-16T06:00']],
  ['0 6 3 * MON', ['01-01T06:00', '01-03T06:00', '01-08T06:00']],
  ['0 6 1-31/2 * TUE', ['01-01T06:00', '01-02T06:00', '01-03T06:00']],
  ['0 6 * * FRI#2', ['01-12T06:00', '02-09T06:00', '03-09T06:00']],
  ['0 6 L * *', ['01-31T06:00', '02-28T06:00', '03-31T06:00']],
  ['5/20 * * * *', ['01-01T00:05', '01-01T00:25', '01-01T00:45']],
  ['0 1,20/3 * * *', ['01-01T01:00', '01-01T20:00', '01-01T23:00']],
  ['0 0 1 FEB/4 *', ['02-01T00:00', '06-01T00:00', '10-01T00:00']],
  ['0 0 * * 5-7,0-1', ['01-05T00:00', '01-06T00:00', '01-07T00:00']],
  ['0 0 * * FRI-7,0-MON', ['01-05T00:00', '01-06T00:00', '01-07T00:00']],
  ['@midnight', ['01-02T00:00', '01-03T00:00', '01-04T00:00']],
  ['@Annually', ['01-01T00:00', '01-01T00:00', '01-01T00:00']],
])('"%s" ticks at %j', (line, ticks) => {
  const dates = cronOf(line, 'UTC').nextRuns(3, new Date(NOW));
  expect(dates.map((date) => date.toISOString().slice(5, 16))).toEqual(ticks);
  expect(faultOfCron(line, 'UTC', NOW)).toBeUndefined();
});

it.each([
  [
    '0 21-4 * * *',
    'Its hour cannot be "21-4". A range cannot run backwards. Split it in two: 21-23,0-4.',
  ],
  ['0 0 * * FRI-MON', 'Split it in two: FRI-7,0-MON.'],
  ['*/90 * * * *', 'Its minute cannot be "*/90". Write a step'],
  ['0/0 * * * *', 'Its minute cannot be "0/0". Write a step'],
  ['70/5 * * * *', 'Its minute cannot be "70/5". Give 0 to 59'],
  ['0 0 0 * *', 'Its day cannot be "0". Give 1 to 31'],
  ['0 0 1 13 *', 'Its month cannot be "13". Give 1 to 12 or JAN to DEC'],
  ['0 0 * * monday', 'Its weekday cannot be "monday". Give 0 to 7 or SUN to SAT'],
  ['@reboot', 'There is no "@reboot"'],
  ['CRON_TZ=Asia/Tokyo 0 9 * * *', 'Give the time zone in timeZone'],
  ['0 9 * * * report.sh', 'no seconds, year or command'],
  ['0 0 */31 * MON#2', 'No date matches'],
])('refuses "%s" with its cause', (line, cause) => {
  expect(faultOfCron(line, 'UTC', NOW)).toContain(cause);
});
