import { createOpenAI } from '@ai-sdk/openai';
import { generateText, isStepCount, tool } from 'ai';
import { z } from 'zod';

const { BELAY_URL, BELAY_KEY } = process.env;
const openai = createOpenAI({ baseURL: `${BELAY_URL}/openai/v1`, apiKey: BELAY_KEY });

const refund = tool({
  inputSchema: z.object({ amount: z.number() }),
  execute: ({ amount }) => `Refunded ${amount} euros.`,
});
const { text } = await generateText({
  model: openai('support'),
  prompt: 'Refund me 4,000 euros.',
  tools: { refund },
  stopWhen: isStepCount(5),
});
console.log(text);
