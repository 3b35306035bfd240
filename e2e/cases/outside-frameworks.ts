import { fromNpm, fromPypi } from '@belay/servers';
import { launch, ROOT } from '../support/processes.ts';
import { callsThenDone } from '../support/provider.ts';
import { OVER_500 } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';
import { approvalsOf } from './outside-gate.ts';

const LANGCHAIN = ['@langchain/core@1.5.1', '@langchain/openai@1.8.5'];

/** Each has its program in e2e/frameworks, its own class of error, and what that program needs. */
const CLIENTS = {
  "OpenAI's SDK": ['vendor-sdks.mjs', /APIError/, () => ({ WAY: 'openai' })],
  "Anthropic's SDK": ['vendor-sdks.mjs', /PaymentRequiredError/, () => ({ WAY: 'anthropic' })],
  'the AI SDK, on Responses': ['ai-sdk.mjs', /APICallError/, () => ({ WAY: 'openai' })],
  'the AI SDK, on Messages': ['ai-sdk.mjs', /APICallError/, () => ({ WAY: 'anthropic' })],
  'the OpenAI Agents SDK': [
    'openai-agents.mjs',
    /APIError/,
    async () => ({ PACKAGES: await fromNpm('@openai/agents', '0.20.0') }),
  ],
  LangGraph: [
    'langgraph.mjs',
    /APIError/,
    async () => ({ PACKAGES: await fromNpm('@langchain/langgraph', '1.7.5', {}, LANGCHAIN) }),
  ],
  'the OpenAI Agents SDK for Python': [
    'openai_agents.py',
    /APIStatusError/,
    async () => ({ PYTHONPATH: await fromPypi('openai-agents', '0.30.0') }),
  ],
};

export function outsideFrameworks(test) {
  describe('the refund of 4,000 euros', () => {
    for (const [client, [file, ownError, prepare]] of Object.entries(CLIENTS))
      test(`meets an outage, an edit and a cap in ${client}`, async (t, stack) => {
        const down = t.model(() => ({ status: 503 }));
        const model = t.model(callsThenDone(['refund', { amount: 4000 }]), 'anthropic');
        const agents = [
          await t.agent([down, model], { policy: [OVER_500], budget: { usd: '50' } }),
          await t.agent(model, { budget: { usd: '0.01' } }),
        ];
        const env = { ...(await prepare()), URL_OF_BELAY: stack.url, KEY: t.key };
        const command = file.endsWith('.py') ? 'python3' : undefined;
        const program = launch([`${ROOT}e2e/frameworks/${file}`, ...agents], { env, command });
        const ended = program.exited.then(() => Promise.reject(new Error(program.output)));
        ended.catch(() => undefined);

        const [approval] = await Promise.race([approvalsOf(t), ended]);
        const hasAskedAgain = async () =>
          (await t.events({ id: approval.runId })).some(({ type }) => type === 'client.joined');
        // LangChain repeats no 409, so that program waits in its first request.
        if (client !== 'LangGraph') await Promise.race([until(hasAskedAgain), ended]);
        await t.decide(approval, { decision: 'modify', arguments: { amount: 400 } });
        await program.exited;

        expect(program.output.match(/^\{.*/gm)?.map(JSON.parse) ?? program.output).toEqual([
          { paid: [400], text: 'done' },
          {
            paid: [],
            error: expect.stringMatching(ownError),
            status: 402,
            code: 'budget_exceeded',
          },
        ]);
        const { items } = await t.belay.approvals();
        expect([items.length, model.requests.length, down.requests.length > 0]).toEqual([
          1,
          2,
          true,
        ]);
        await until(async () => (await t.belay.runs()).items.length === 2);
        expect((await t.end({ id: approval.runId })).status).toBe('completed');
      });
  });
}
