import { Timetable } from './timetable.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];

/** When the clocks change, in UTC. */
const CHANGES = {
  'Berlin, 02:00 to 03:00': ['Europe/Berlin', '2027-03-28T01:00Z'],
  'Berlin, 03:00 to 02:00': ['Europe/Berlin', '2027-10-31T01:00Z'],
  'New York, 02:00 to 03:00': ['America/New_York', '2027-03-14T07:00Z'],
  'New York, 02:00 to 01:00': ['America/New_York', '2027-11-07T06:00Z'],
  'Lord Howe, 02:00 to 02:30': ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
  'Lord Howe, 02:00 to 01:30': ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  'Santiago, 00:00 to 01:00': ['America/Santiago', '2025-09-07T04:00Z'],
  'Santiago, 00:00 to 23:00': ['America/Santiago', '2025-04-06T03:00Z'],
  'Troll, 03:00 to 01:00': ['Antarctica/Troll', '2027-10-31T01:00Z'],
  'Nuuk, 23:00 to 00:00': ['America/Nuuk', '2025-03-30T01:00Z'],
};

it.each([
  ['Berlin, 02:00 to 03:00', '30 2 * * *', [0]],
  ['Berlin, 02:00 to 03:00', '0 2,3 * * *', [0]],
  ['Berlin, 02:00 to 03:00', '15,45 2,3 * * *', [0, 15, 45]],
  ['Berlin, 02:00 to 03:00', '*/15 * * * *', [-60, -45, -30, -15, 0, 15, 30, 45, 60]],
  ['Berlin, 02:00 to 03:00', '*/15 2 * * *', []],
  ['Berlin, 03:00 to 02:00', '30 2 * * *', [-30]],
  ['Berlin, 03:00 to 02:00', '30 2,14 * * *', [-30]],
  ['Berlin, 03:00 to 02:00', '*/15 * * * *', [-60, -45, -30, -15, 0, 15, 30, 45, 60]],
  ['Berlin, 03:00 to 02:00', '@hourly', [-60, 0, 60]],
  ['New York, 02:00 to 03:00', '30 2 * * *', [0]],
  ['New York, 02:00 to 01:00', '0 1-2 * * *', [-60, 60]],
  ['Lord Howe, 02:00 to 02:30', '15 2 * * *', [0]],
  ['Lord Howe, 02:00 to 02:30', '45 2 * * *', [15]],
  ['Lord Howe, 02:00 to 02:30', '0 * * * *', [-60, 30]],
  ['Lord Howe, 02:00 to 01:30', '45 1 * * *', [-15]],
  ['Lord Howe, 02:00 to 01:30', '0 2 * * *', [30]],
  ['Lord Howe, 02:00 to 01:30', '*/15 * * * *', [-60, -45, -30, -15, 0, 15, 30, 45, 60]],
  ['Santiago, 00:00 to 01:00', '@daily', [0]],
  ['Santiago, 00:00 to 23:00', '30 23 * * *', [-30]],
  ['Santiago, 00:00 to 23:00', '@daily', [60]],
  ['Troll, 03:00 to 01:00', '30 2 * * *', [-30]],
  // That day has no time left to run at.
  ['Nuuk, 23:00 to 00:00', '30 23 * * *', []],
])('in %s, "%s" ticks at these minutes from the change: %j', (name, cron, minutes) => {
  const [timeZone, change] = [CHANGES[name][0], Date.parse(CHANGES[name][1])];
  const timetable = new Timetable({ cron, timeZone });
  const ticks = timetable.upcoming(change - HOUR - 1, 20);
  const near = ticks.filter((time) => time <= change + HOUR);
  expect(near.map((time) => (time - change) / MINUTE)).toEqual(minutes);

  // A restart or a save may ask from any moment, and must find the same ticks.
  for (let time = change - HOUR; time <= change + 2 * HOUR; time += 5 * MINUTE)
    for (const from of [time - 1, time])
      expect(timetable.after(from)).toBe(ticks.find((tick) => tick > from));
});

const iso = (times) => times.map((time) => new Date(time).toISOString().slice(0, 16));

it('counts an interval from startAt, and includes both ends', () => {
  const [startAt, endAt] = ['2027-01-01T10:10:00+01:00', '2027-01-01T12:10:00Z'];
  expect(iso(new Timetable({ everySeconds: 5400, startAt, endAt }).upcoming(0, 5))).toEqual([
    '2027-01-01T09:10',
    '2027-01-01T10:40',
    '2027-01-01T12:10',
  ]);
});

it('finds the newest ticks after years away', () => {
  const timetable = new Timetable({ cron: '* 9 1 * *', timeZone: 'Asia/Kolkata' });
  const first = timetable.after(Date.parse('2020-01-01'));
  expect(iso(timetable.latest(first, Date.parse('2027-03-01T03:30:30Z'), 3))).toEqual([
    '2027-02-01T04:28',
    '2027-02-01T04:29',
    '2027-03-01T03:30',
  ]);
  expect(timetable.latest(first, first + MINUTE, 5)).toEqual([first, first + MINUTE]);
});
