import { agentClass, Belay, defineAgent } from '@belay/sdk';
import { z } from 'zod';
import { says, speech } from '../support/provider.ts';
import { latch } from '../support/waiting.ts';

/** Breaks each event stream after its first bytes of text, and loses the first answer to each POST. */
function faultyFetch() {
  const [lost, counts] = [new Set(), { streams: 0 }];
  async function* upToText(body) {
    for await (const chunk of body) {
      yield chunk;
      if (Buffer.from(chunk).includes('model.delta') && counts.streams < 3)
        throw new Error('reset');
    }
  }
  counts.fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method === 'POST' && !lost.has(init.body) && lost.add(init.body))
      throw new TypeError('fetch failed');
    if (!init.headers.accept) return response;
    counts.streams++;
    return new Response(ReadableStream.from(upToText(response.body)));
  };
  return counts;
}

export function client(test) {
  describe('the client', () => {
    test('starts one run, and streams each event and character once, over a faulty network', async (t, {
      url,
    }) => {
      const [rest, network] = [latch(), faultyFetch()];
      const model = t.model(() => ({ pieces: speech('Früh ', rest, 'und spät') }));
      const belay = new Belay({
        url,
        key: t.key,
        fetch: (...args) => (network.streams === 2 && rest.open(), network.fetch(...args)),
      });
      const run = await belay.start(await t.agent(model), 'go');
      const events = await Array.fromAsync(belay.stream(run));
      const textOf = (all) =>
        all.map(({ type, data }) => (type === 'model.delta' ? data.text : '')).join('');
      const stored = await t.events(run);
      expect([textOf(events), events.filter(({ seq }) => seq), model.requests.length]).toEqual([
        'Früh und spät',
        stored,
        1,
      ]);
      expect(textOf(await Array.fromAsync(t.belay.stream(run)))).toBe('Früh und spät');
      expect(await Array.fromAsync(t.belay.stream(run, { after: stored.length }))).toEqual([]);
    });

    test('makes up no text for an agent that streams none', async (t) => {
      const run = await t.start(await t.agent(t.model(says('Unchecked.')), { stream: false }));
      expect((await Array.fromAsync(t.belay.stream(run))).filter(({ seq }) => !seq)).toEqual([]);
    });

    test("runs an agent with a caller's key, while another program serves it", async (t, {
      url,
    }) => {
      const agent = defineAgent({
        name: 'typed',
        models: [t.model(says('{"n": 1}')).name],
        output: z.object({ n: z.number() }),
      });
      const { key } = await t.person('shop', ['caller']);
      await expect(new Belay({ url, key }).run(agent, 'go')).rejects.toMatchObject({
        code: 'forbidden',
      });
      await t.belay.serve(agent);
      expect((await new Belay({ url, key, serve: false }).run(agent, 'go')).output).toEqual({
        n: 1,
      });
    });

    test("runs one instance's calls in order, on two workers", async (t, { url }) => {
      const model = t.model(({ messages }) => {
        const { role, content } = messages.at(-1);
        return role === 'tool'
          ? { text: 'ok' }
          : { calls: ['a', 'b'].map((part) => ['log_add', { line: content + part }]) };
      });
      class Log extends agentClass({ name: 'log', models: [model.name] }) {
        lines = [];
        add = this.tool({
          input: z.object({ line: z.string() }),
          run: ({ line }) => this.lines.push(line),
        });
      }
      const programs = [1, 2].map(() => new Belay({ url, key: t.key }));
      await programs[1].serve(Log);
      const log = programs[0].instance(Log, 'one');
      await Promise.all(['1', '2', '3', '4'].map((text) => log.run(text)));
      expect((await log.state()).lines.join()).toBe('1a,1b,2a,2b,3a,3b,4a,4b');
      await Promise.all(programs.map((program) => program.close()));
    });
  });
}
