import { Scrubber } from '../outbound/disclosure.ts';
import { doneOf, pauseAfter } from './answers.ts';

const TOKEN = 'tok/en+1';
const answer = (status, body = '', headers = {}) => ({
  status,
  headers: new Headers({ 'content-type': 'application/json', ...headers }),
  bytes: Buffer.from(body),
});
const typed = (type, body) => answer(200, body, { 'content-type': type });
const read = (given, more) => doneOf(given, { scrubber: new Scrubber([], [TOKEN]), ...more });
const [NEVER_LEFT, DROPPED] = [false, true].map((mayHaveArrived) => ({ why: 'E', mayHaveArrived }));

it.each([
  [answer(204), null],
  [answer(202, '"queued"'), 'queued'],
  [answer(200, '\ufeff{"id": 1234567890123456789}'), { id: '1234567890123456789' }],
  [
    answer(200, '{"tok\\/en+1": "\\u0074ok/en+1 tok%2Fen%2B1"}'),
    { '[secret]': '[secret] [secret]' },
  ],
  [answer(200, 'Not JSON'), 'Not JSON'],
  [typed('text/plain; charset=ISO-8859-1', [0xe9]), 'é'],
  [typed('image/png', 'png'), { $file: 'image/png', data: 'cG5n' }],
  [typed('application/zip', [0xff]), { contentType: 'application/zip', bytes: 1, isLeftOut: true }],
  [{ ...answer(200), bytes: undefined }, expect.stringContaining('The call ran')],
])('reads the result of answer %#', (given, result) => expect(read(given)).toEqual({ result }));

function fateOf({ error, mayHaveActed, later }) {
  if (later) return `later ${later.timeoutSeconds}`;
  return error.outcomeUnknown ? 'lost' : mayHaveActed ? 'acted' : 'failed';
}

it.each([
  ['never left', NEVER_LEFT, 'failed', 'lost'],
  ['was dropped', DROPPED, 'lost', 'lost'],
  ['got 303', answer(303), 'acted', 'acted'],
  ['got 307', answer(307), 'failed', 'lost'],
  ['got 401', answer(401), 'failed', 'lost'],
  ['got 404', answer(404), 'failed', 'acted'],
  ['got 409', answer(409), 'failed', 'lost'],
  ['got 503', answer(503), 'lost', 'lost'],
  ['finishes later', answer(202, '', { 'belay-later': '60' }), 'later 60', 'later 60'],
  ['says so with a 200', answer(200, '', { 'belay-later': '60' }), 'later 60', 'later 60'],
  ['gave no deadline', answer(202, '', { 'belay-later': 'true' }), 'lost', 'lost'],
])('ends a call that %s, at first and after a lost result', (_what, given, ...fates) =>
  expect([false, true].map((isInDoubt) => fateOf(read(given, { isInDoubt })))).toEqual(fates),
);

it('hides a token before it cuts an error', () =>
  expect(read(answer(400, `${'x'.repeat(1995)}${TOKEN}`)).error.message).not.toContain('tok'));

it.each([
  [NEVER_LEFT, 200],
  [DROPPED, undefined],
  [answer(503, '', { 'retry-after': '3' }), undefined],
  [answer(429), 200],
  [answer(429, '', { 'retry-after': '3' }), 3000],
  [answer(429, '', { 'retry-after': new Date(9000).toUTCString() }), 8000],
])('sends again only what surely did not run, %#', (given, pauseMs) =>
  expect(pauseAfter(given, 1, 1000)).toBe(pauseMs),
);
