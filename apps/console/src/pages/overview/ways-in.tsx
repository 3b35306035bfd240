import type { ListedAgent, Page } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet } from '../../api/queries.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { Card, Tabs } from '../../ui/layout.tsx';
import { Snippet } from '../../ui/snippet.tsx';

const { origin, pathname } = location;
const BELAY_URL = `${origin}${pathname}`.replace(/\/$/, '');
const CONNECT = `new Belay({ url: '${BELAY_URL}', key: process.env.BELAY_KEY })`;

const NEW_AGENT = `import { Belay, defineAgent, tool } from 'belay';
import { z } from 'zod';

const refund = tool({
  name: 'refund',
  input: z.object({ amount: z.number() }),
  run: ({ amount }) => 'Refunded ' + amount + ' euros.',
});
const agent = defineAgent({
  name: 'support',
  models: ['auto'],
  tools: [refund],
  policy: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
});
const belay = ${CONNECT};
console.log((await belay.run(agent, 'Refund me 40 euros.')).output);
await belay.close();`;

const EXISTING_AGENT = `import { Belay } from 'belay';
import OpenAI from 'openai';

// Once: the saved agent holds the models, the rules and the cap.
const belay = ${CONNECT};
await belay.saveAgent({ name: 'support', models: ['auto'] });

// In your program, only the base URL, the key and the model's name change.
const openai = new OpenAI({ baseURL: '${BELAY_URL}/openai/v1', apiKey: process.env.BELAY_KEY });
const { choices } = await openai.chat.completions.create({
  model: 'support',
  messages: [{ role: 'user', content: 'Where is my parcel?' }],
});
console.log(choices[0].message.content);`;

const CHAT = `import { Belay } from 'belay';

// Your backend signs a user in, and gives their browser a token.
const belay = ${CONNECT};
await belay.saveAgent({ name: 'support', models: ['auto'] });
const { token } = await belay.createUserToken({ user: 'ana', agents: ['support'] });

// The page sends this, as the AI SDK's useChat does.
const answer = await fetch('${BELAY_URL}/v1/chat/support', {
  method: 'POST',
  headers: { authorization: 'Bearer ' + token, 'content-type': 'application/json' },
  body: JSON.stringify({
    id: crypto.randomUUID(),
    messages: [{ id: 'm1', role: 'user', parts: [{ type: 'text', text: 'Hello.' }] }],
  }),
});
console.log(await answer.text());`;

const WAYS = {
  '': 'A new agent',
  existing: 'One you have',
  chat: 'A chat',
};

/** For a tenant that has no agent yet. */
export function WaysIn(): ReactNode {
  const { way } = useAddressQuery();
  const { data } = useGet<Page<ListedAgent>>('/v1/agents', { limit: 1 });
  if (!data || data.items.length > 0) return null;
  return (
    <Card title="Three ways in" actions={<Tabs label="Way" name="way" options={WAYS} />}>
      <div className="stack padded">
        <p>
          Save this as <code>first.mjs</code> in a project that <code>belay init</code> has made.
          Put a key with the roles developer and worker in <code>BELAY_KEY</code>, and run{' '}
          <code>node first.mjs</code>.
        </p>
        <Snippet
          label="the program"
          text={way === 'chat' ? CHAT : way ? EXISTING_AGENT : NEW_AGENT}
        />
      </div>
    </Card>
  );
}
