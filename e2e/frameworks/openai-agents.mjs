import { createRequire } from 'node:module';
import { apiKey, headers, maxRetries, refund, report, url } from './report.mjs';

const require = createRequire(`${process.env.PACKAGES}/program.js`);
const { Agent, run, setDefaultOpenAIClient, setTracingDisabled, tool } = require('@openai/agents');
const { OpenAI } = require('openai');

setTracingDisabled(true);
setDefaultOpenAIClient(
  new OpenAI({ baseURL: `${url}/openai/v1`, apiKey, maxRetries, defaultHeaders: headers }),
);

await report(async (model, execute) => {
  const { schema: parameters, ...named } = refund;
  const agent = new Agent({
    name: 'Support',
    model,
    tools: [tool({ ...named, parameters, execute })],
  });
  const result = await run(agent, 'Refund me 4,000 euros.', { stream: true });
  await result.completed;
  return result.finalOutput;
});
