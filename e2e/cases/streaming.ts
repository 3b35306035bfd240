import { FORMATS } from '../support/model-kinds.ts';
import { BREAK, hangs, says, speech } from '../support/provider.ts';
import { latch, sleep, until } from '../support/waiting.ts';

/** Starts a run whose models stay silent until a reader follows it. */
async function watched(t, scripts, { kind, ...definition } = {}) {
  const isFollowed = latch();
  const models = scripts.map((script, i) =>
    t.model((request) => isFollowed.then(() => script(request)), i === 0 ? kind : undefined),
  );
  const run = await t.start(await t.agent(models, definition));
  const reader = await t.follow(run);
  isFollowed.open();
  return { run, reader, models };
}

const failureOf = (events) => events.find(({ type }) => type === 'model.failed').data;

export function streaming(test) {
  describe('streaming', () => {
    for (const kind of FORMATS) {
      test(`gives a reader the tokens of ${kind} before the answer is whole`, async (t) => {
        const rest = latch();
        const script = () => ({ pieces: speech('Grüß ', '😀 ', rest, 'dich') });
        const { run, reader } = await watched(t, [script], { kind });
        await until(() => reader.said() === 'Grüß 😀 ');
        rest.open();
        await reader.ended;
        expect([reader.said(), (await t.end(run)).output]).toEqual(Array(2).fill('Grüß 😀 dich'));
        expect(reader.deltas().filter(({ provisional }) => provisional)).toEqual([]);
        expect((await t.events(run)).map(({ type }) => type)).not.toContain('model.delta');
      });

      for (const ending of Object.values(BREAK)) {
        test(`retries after a ${ending.message} from ${kind}, and tells readers`, async (t) => {
          const seen = latch();
          const script = ({ count }) =>
            count === 1 ? { pieces: speech('We will ', 'pay', seen, ending) } : { text: 'No.' };
          const { run, reader } = await watched(t, [script], { kind });
          await until(() => reader.said() === 'We will pay');
          seen.open();
          const { modelCallId } = failureOf(await reader.ended);
          const kept = reader.deltas().filter((delta) => delta.modelCallId !== modelCallId);
          expect(kept.map(({ text }) => text).join('')).toBe('No.');
          const { output, usage } = await t.end(run);
          expect([output, usage.failedUsd]).toEqual(['No.', usage.estimatedUsd]);
          expect(Number(usage.failedUsd)).toBeGreaterThan(0);
        });
      }
    }

    test('gives a late reader what was said before it came', async (t) => {
      const rest = latch();
      const script = () => ({ pieces: speech('Early ', rest, 'and late') });
      const { run, reader } = await watched(t, [script]);
      await until(() => reader.said() === 'Early ');
      const late = await t.follow(run);
      await until(() => late.said() === 'Early ');
      rest.open();
      await Promise.all([reader.ended, late.ended]);
      expect([reader.said(), late.said()]).toEqual(Array(2).fill('Early and late'));
    });

    test('keeps what had been said on cancel, and charges an estimate', async (t) => {
      const script = () => ({ pieces: speech('So far', hangs()) });
      const { run, reader, models } = await watched(t, [script]);
      await until(() => reader.said() === 'So far');
      await t.belay.cancel(run.id);
      const { usage, ...ended } = await t.end(run);
      expect(ended).toMatchObject({ status: 'cancelled', output: null, partialText: 'So far' });
      expect([usage.estimatedUsd, Number(usage.costUsd) > 0]).toEqual([usage.costUsd, true]);
      await until(() => models[0].requests[0].isClosed);
    });

    test('marks text that a contract has not passed as provisional', async (t) => {
      const rest = latch();
      const script = () => ({ pieces: speech('{"a"', rest, ':1}') });
      const { reader } = await watched(t, [script], { output: { schema: { type: 'object' } } });
      await until(() => reader.said());
      rest.open();
      await reader.ended;
      expect(new Set(reader.deltas().map(({ provisional }) => provisional))).toEqual(
        new Set([true]),
      );
    });

    test('sends no text ahead for an agent with stream: false', async (t) => {
      const script = () => ({ pieces: speech('Not ', sleep(1500), 'yet') });
      const { run, reader } = await watched(t, [script], { stream: false });
      await reader.ended;
      expect([reader.deltas(), (await t.end(run)).output]).toEqual([[], 'Not yet']);
    });

    async function* trickle() {
      for (let i = 0; i < 300; i++) yield sleep(100, 'and ');
    }
    for (const [kind, pieces, detail] of [
      ['slow-start', () => speech(hangs()), 'No first token in 2 s.'],
      ['slow-middle', () => speech('So', hangs()), 'The stream was silent for 0.5 s.'],
      ['impatient', trickle, 'No whole answer in 2 s.'],
    ]) {
      test(`moves on after "${detail}"`, async (t) => {
        const primary = t.model(() => ({ pieces: pieces() }), kind);
        const run = await t.run(await t.agent([primary, t.model(says('fallback'))]));
        expect(run.output).toBe('fallback');
        expect(failureOf(await t.events(run)).attempts).toMatchObject([{ result: 'lost', detail }]);
        await until(() => primary.requests.every(({ isClosed }) => isClosed));
      });
    }

    for (const kind of ['hasty-openai', 'hasty-anthropic']) {
      test(`lets ${kind} reason in silence`, async (t) => {
        const script = () => ({ thinking: 'Hm.', thinksUntil: sleep(6000), text: 'Yes.' });
        const agent = await t.agent([t.model(script, kind), 'echo']);
        expect((await t.run(agent)).output).toBe('Yes.');
      });
    }

    test('moves on from a primary that is silent for all the time that the run has', async (t) => {
      const chain = [t.model(hangs), t.model(says('fallback'))];
      expect((await t.run(await t.agent(chain, { maxActiveSeconds: 5 }))).output).toBe('fallback');
    });
  });
}
