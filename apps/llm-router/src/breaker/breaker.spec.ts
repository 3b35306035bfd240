import { breakerMachine, stanceOf } from './breaker-machine.ts';

const settings = { failures: 3, cooldownSeconds: 30, noCreditCooldownSeconds: 300 };
const call = (at, isProbe = false) => ({ model: 'm', settings, at, isProbe });
const failed = (sent, failure) => ({
  type: 'failed',
  call: sent,
  failure: { detail: '503', ...failure },
});
const answered = (sent) => ({ type: 'answered', call: sent });
const probe = { type: 'probe', settings };

/** Each step is a moment and an input. */
function after(steps, first) {
  return steps.reduce(
    (breaker, [now, input]) => breakerMachine.decide(breaker, input, { now })[0] ?? breaker,
    first,
  );
}
const failures = (count, first) => after(Array(count).fill([0, failed(call(0))]), first);

it('opens after three straight failures', () => {
  expect([stanceOf(failures(2), 0), stanceOf(failures(3), 0)]).toEqual(['closed', 'open']);
  expect(stanceOf(failures(2, after([[0, answered(call(0))]], failures(2))), 0)).toBe('closed');
});

it('lets one probe through for each cooldown, whether or not the last one has come back', () => {
  let breaker = failures(3);
  const admitted = [29_999, 30_000, 30_000, 59_999, 60_000, 60_001].filter((now) => {
    const before = breaker;
    return (breaker = after([[now, probe]], breaker)) !== before;
  });
  expect(admitted).toEqual([30_000, 60_000]);
});

it('is closed by a probe alone, and not opened again by calls from before', () => {
  expect(stanceOf(after([[1, answered(call(0))]], failures(3)), 1)).toBe('open');
  const closed = after(
    [
      [30_000, probe],
      [30_001, answered(call(30_000, true))],
    ],
    failures(3),
  );
  expect(stanceOf(after(Array(5).fill([40_000, failed(call(0))]), closed), 40_000)).toBe('closed');
});

it.each([
  [1000, 60_000],
  [60_000, 1000],
])('keeps the later of the waits %d and %d', (...waits) => {
  const breaker = after(waits.map((retryAfterMs) => [0, failed(call(0), { retryAfterMs })]));
  expect([stanceOf(breaker, 59_999), stanceOf(breaker, 60_000)]).toEqual(['paused', 'closed']);
});

it('opens at once, and for long, when credit runs out', () => {
  const breaker = after([[0, failed(call(0), { isOutOfCredit: true })]]);
  expect([stanceOf(breaker, 299_999), stanceOf(breaker, 300_000)]).toEqual(['open', 'due']);
});

it('counts a throttled burst once, and opens when throttling outlasts three pauses', () => {
  const throttled = (at) => [at + 5, failed(call(at), { retryAfterMs: 1000 })];
  expect(stanceOf(after(Array(9).fill(throttled(0))), 1005)).toBe('closed');
  expect(stanceOf(after([0, 1005, 2010].map(throttled)), 4000)).toBe('open');
});
