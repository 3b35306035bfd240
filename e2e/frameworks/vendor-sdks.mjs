import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { zodFunction } from 'openai/helpers/zod';
import { apiKey, headers, maxRetries, refund, report, url } from './report.mjs';

const settings = { apiKey, maxRetries, defaultHeaders: headers };
const messages = [{ role: 'user', content: 'Refund me 4,000 euros.' }];
const { schema, ...named } = refund;

const BY = {
  async openai(model, pay) {
    const { completions } = new OpenAI({ ...settings, baseURL: `${url}/openai/v1` }).chat;
    const tools = [zodFunction({ ...named, parameters: schema, function: pay })];
    return completions.runTools({ model, messages, tools, stream: true }).finalContent();
  },
  async anthropic(model, pay) {
    const { beta } = new Anthropic({ ...settings, baseURL: `${url}/anthropic` });
    const tools = [betaZodTool({ ...named, inputSchema: schema, run: pay })];
    const last = await beta.messages.toolRunner({ model, messages, tools, max_tokens: 100 });
    return last.content[0].text;
  },
};

await report(BY[process.env.WAY]);
