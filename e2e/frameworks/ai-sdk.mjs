import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, isStepCount, streamText, tool } from 'ai';
import { apiKey, headers, maxRetries, refund, report, url } from './report.mjs';

const openai = createOpenAI({ baseURL: `${url}/openai/v1`, apiKey, headers });
const anthropic = createAnthropic({ baseURL: `${url}/anthropic/v1`, apiKey, headers });
globalThis.AI_SDK_LOG_WARNINGS = false;

const callOf = (model, execute) => ({
  model,
  maxRetries,
  prompt: 'Refund me 4,000 euros.',
  tools: { refund: tool({ inputSchema: refund.schema, execute }) },
  stopWhen: isStepCount(5),
});

const BY = {
  openai: async (model, pay) => (await generateText(callOf(openai(model), pay))).text,
  anthropic: (model, pay) =>
    new Promise((resolve, reject) => {
      const onError = ({ error }) => reject(error);
      streamText({ ...callOf(anthropic(model), pay), onError }).text.then(resolve, reject);
    }),
};

await report(BY[process.env.WAY]);
