import { setImmediate as nextTurn } from 'node:timers/promises';
import { attempt } from './attempt.ts';
import { CallMemory } from './call-memory.ts';

const MB = 2 ** 20;
const { signal } = new AbortController();
const memoryOf = () => new CallMemory({ prompts: 10 * MB, replies: MB });
const isOpen = (promise) => Promise.race([promise.then(() => false), nextTurn(true)]);

it("keeps room for another tenant's prompt beside one that is larger than all", async () => {
  const memory = memoryOf();
  const [first, second, other] = [
    ['a', 50 * MB],
    ['a', 1],
    ['b', MB],
  ].map((prompt) => memory.forPrompt(...prompt, signal));
  expect([first, second, other].map(({ isWaiting }) => isWaiting)).toEqual([false, true, false]);
  (await first.entered)();
  expect(await isOpen(second.entered)).toBe(false);
});

it('ends every reply within the bound, though together they need far more', async () => {
  const memory = memoryOf();
  let [open, most] = [0, 0];
  const read = async (tenant) => {
    const room = memory.forReplies(tenant);
    for (let piece = 1; piece <= 32; piece++) {
      await room.growTo((piece * MB) / 16, signal);
      most = Math.max(most, (open += MB / 16));
      await nextTurn();
    }
    open -= 2 * MB;
    room.release();
  };
  await Promise.all([...'abc'.repeat(5)].map(read));
  // The room, two replies on a reserve, and what each call begins with.
  expect(most).toBeLessThanOrEqual(MB + 2 * 2 * MB + (15 * MB) / 16);
});

describe('a reply that waits for room', () => {
  async function waiting() {
    const memory = memoryOf();
    const blockers = [memory.forReplies('a'), memory.forReplies('a')];
    for (const blocker of blockers) await blocker.growTo(MB, signal);
    const timers = new Set();
    const clock = {
      time: 0,
      steady: () => clock.time,
      after: (_ms, ring) => (timers.add(ring), () => timers.delete(ring)),
    };
    const completion = { answer: { text: 'Hi', calls: [], finish: 'complete' } };
    const provider = {
      async complete(_prompt, listener) {
        await listener.onBytes(MB);
        listener.signal.throwIfAborted();
        return completion;
      },
    };
    const [withdrawal, waits] = [new AbortController(), []];
    const result = attempt(provider, {}, clock, {
      deadlines: { timeoutSeconds: 1, firstTokenSeconds: 1, idleSeconds: 1 },
      activeMsLeft: 1000,
      signal: withdrawal.signal,
      room: memory.forReplies('a'),
      onWaited: (ms) => waits.push(ms),
    });
    clock.time = 60_000;
    for (const ring of [...timers]) ring();
    expect(await isOpen(result)).toBe(true);
    return { result, completion, waits, withdrawal, blockers };
  }

  it('passes no deadline', async () => {
    const { result, completion, waits, blockers } = await waiting();
    for (const blocker of blockers) blocker.release();
    expect([await result, waits]).toEqual([completion, [60_000]]);
  });

  it('can be withdrawn', async () => {
    const { result, withdrawal } = await waiting();
    withdrawal.abort();
    expect((await result).cause).toBe('withdrawn');
  });
});
