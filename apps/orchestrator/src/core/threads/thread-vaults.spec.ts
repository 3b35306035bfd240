import { KnownValues, Redactor } from '@belay/pii';
import { handoverOf } from '../machine/thread/handover.ts';
import { EMPTY_TRANSCRIPT } from '../machine/model/transcript.ts';
import { ThreadVaults } from './thread-vaults.ts';

const NOTHING = { inputTokens: 0, outputTokens: 0, nanos: '0' };
const history = { hash: null, tokenBound: 0, turns: 0, isMasked: true };
const tokenOf = (number) =>
  `[FIELD_${String(number)
    .padStart(10, '0')
    .replace(/\d/g, (digit) => 'abcdefghij'[digit])}]`;

/** Runs that each add one value to a thread, which begins as `stored`. */
function thread(stored = {}) {
  const [texts, reads] = [new Map(), []];
  const blobs = {
    get: async ([{ owner, hash }]) => (reads.push(owner), [texts.get(`${owner} ${hash}`)]),
  };
  const self = {
    texts,
    reads,
    memory: { history, spent: NOTHING, vault: {}, excerpts: {}, ...stored },
    open: () => new ThreadVaults(blobs),
    add(number) {
      const run = {
        tenant: 't',
        id: `r${number}`,
        head: { thread: { id: 'chat' } },
        definition: { instructions: '', tools: [], pii: {} },
        thread: { number, memory: self.memory },
        chapter: { follows: history },
        transcript: EMPTY_TRANSCRIPT,
        step: { at: 'between' },
        spent: NOTHING,
        excerpts: {},
        vault: KnownValues.of({ ...self.memory.vault, [tokenOf(number)]: `name ${number}` }),
        sent: [tokenOf(number)],
      };
      const left = handoverOf(run, { status: 'completed', output: '' });
      for (const { owner, hash, text } of left.blobs) texts.set(`${owner} ${hash}`, text);
      self.memory = left.memory;
    },
  };
  return self;
}

it('reads one blob for each run, and all on a replica that is new', async () => {
  const chat = thread();
  const vaults = chat.open();
  for (const number of [1, 2, 3]) {
    chat.add(number);
    await vaults.load('t', chat.memory.vaultRef);
  }
  const { values } = await chat.open().load('t', chat.memory.vaultRef);
  expect(chat.reads.join(' ')).toBe('r1 r2 r3 r3 r2 r1');
  const redactor = new Redactor(
    { mode: 'mask', fields: ['$.name'] },
    '',
    KnownValues.NONE.after(values),
  );
  expect(redactor.fields({ other: 'name 1' })).toEqual({ other: '[FIELD]' });
});

it('takes over the values of a thread that was stored with them', async () => {
  const chat = thread({ vault: { [tokenOf(0)]: 'old' }, sent: { ann: [tokenOf(0)] } });
  chat.add(1);
  expect(JSON.stringify(chat.memory)).not.toContain('FIELD');
  expect(await chat.open().inlined('t', chat.memory)).toMatchObject({
    vault: { [tokenOf(0)]: 'old', [tokenOf(1)]: 'name 1' },
    sent: { ann: [tokenOf(0)] },
  });
});

it("keeps each value in its own run's blob alone, which an erasure removes", async () => {
  const chat = thread();
  for (const number of [1, 2, 3]) chat.add(number);
  for (const key of chat.texts.keys()) if (key.startsWith('r1 ')) chat.texts.delete(key);
  expect([...chat.texts.values()].join()).not.toContain('name 1');
  const { vault } = await chat.open().inlined('t', chat.memory);
  expect(Object.values(vault).sort()).toEqual(['name 2', 'name 3']);
});
