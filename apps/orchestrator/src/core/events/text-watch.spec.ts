import { setImmediate as nextTurn } from 'node:timers/promises';
import { DeltaWeaver } from './delta-weaver.ts';
import { TextWatch } from './text-watch.ts';

async function watching() {
  const [timers, announced] = [[], []];
  const clock = { after: (_ms, ring) => timers.push(ring) };
  let receive;
  const watch = new TextWatch(
    { clock, every: () => undefined },
    {
      listen: (_topic, listener) => (receive = listener),
      broadcast: (_to, text) => announced.push(text),
    },
  );
  await watch.onModuleInit();
  return {
    announced,
    tick: () => (timers.splice(0).forEach((ring) => ring()), nextTurn()),
    say: (tenant, text, offset = 0) =>
      receive(JSON.stringify({ v: 1, deltas: [{ run: `${tenant}/r`, id: 'm', offset, text }] })),
    reader(tenant, newMask = () => undefined) {
      const hearing = watch.listen({ tenant, id: 'r' });
      const weaver = new DeltaWeaver(hearing, { text: true }, newMask);
      weaver.before({ type: 'model.requested', data: { modelCallId: 'm' } });
      const news = () =>
        weaver
          .news()
          .map(({ data }) => data.text)
          .join('');
      return { hearing, weaver, news };
    },
  };
}

it('asks for a text once and masks it once, however many read it', async () => {
  const { reader, say, announced } = await watching();
  const masked = [];
  const newMask = () => (text) => (masked.push(text), text.toUpperCase());
  const first = reader('a', newMask);
  say('a', 'hi');
  const readers = [first, reader('a', newMask), reader('a', newMask)];
  expect(readers.map(({ news }) => news())).toEqual(['HI', 'HI', 'HI']);
  expect([masked, announced.length]).toEqual([['hi'], 1]);
});

it("wakes a tenant's reader before all of another's crowd", async () => {
  const { reader, say, tick } = await watching();
  const woken = [];
  for (const tenant of `${'a'.repeat(500)}b`)
    void reader(tenant)
      .hearing.more()
      .then(() => woken.push(tenant));
  say('a', 'x');
  say('b', 'x');
  await tick();
  expect(woken).toContain('b');
  expect(woken.length).toBeLessThan(200);
  for (let round = 0; round < 20; round++) await tick();
  expect(woken).toHaveLength(501);
});

it('gives a long text in pieces, and leaves to the journal what it has no room for', async () => {
  const { reader, say } = await watching();
  const [{ news, weaver }, other] = [reader('a'), reader('b')];
  const million = 'x'.repeat(1e6);
  for (let count = 0; count < 12; count++) say('a', million, count * 1e6);
  say('b', 'hi');
  const lengths = [];
  for (let piece; (piece = news());) lengths.push(piece.length);
  const live = lengths.reduce((a, b) => a + b);
  const rest = weaver.before({
    type: 'model.answered',
    data: { modelCallId: 'm', text: million.repeat(12) },
  });
  expect([Math.max(...lengths), live, rest[0].data.text.length]).toEqual([16_000, 8e6, 4e6]);
  expect(other.news()).toBe('hi');
});
