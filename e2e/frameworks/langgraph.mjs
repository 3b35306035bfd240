import { createRequire } from 'node:module';
import { apiKey, refund, report, url } from './report.mjs';

const require = createRequire(`${process.env.PACKAGES}/program.js`);
const { tool } = require('@langchain/core/tools');
const { createReactAgent } = require('@langchain/langgraph/prebuilt');
const { ChatOpenAI } = require('@langchain/openai');

await report(async (model, pay) => {
  const configuration = { baseURL: `${url}/openai/v1` };
  const llm = new ChatOpenAI({ model, apiKey, configuration });
  const agent = createReactAgent({ llm, tools: [tool(pay, refund)] });
  const { messages } = await agent.invoke({ messages: 'Refund me 4,000 euros.' });
  return messages.at(-1).text;
});
