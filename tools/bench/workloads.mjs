// The two sizes of the refund that every contender does.
import { CALLS_OF_THE_MODEL, inputOf, INSTRUCTIONS, TOOLS } from './refund.mjs';

const LOOKUPS = 14;
const SPARE_TOOLS = 18;

/** Numbered lines, cut to a size. */
export function linesOf(bytes, lineAt) {
  let text = '';
  for (let n = 1; text.length < bytes; n++) text += `${lineAt(n)}\n`;
  return text.slice(0, bytes);
}

const houseRule = (n) =>
  `Rule ${n}: goods of class ${n} may come back for ${14 + n} days, if the customer says why.`;

/** It names the order, so no two results are the same and a store cannot share them. */
const historyOf = (order) =>
  linesOf(4096, (n) => `Scan ${n} of the parcel for ${order} was at depot ${(n * 37) % 101}.`);

/** The model is offered these, and calls none. */
const spareTool = (_, n) => ({
  name: `search_archive_${n}`,
  description: `Search shelf ${n} of the archive for letters about an order, newest first.`,
  inputSchema: {
    type: 'object',
    properties: {
      words: { type: 'string', description: 'What a letter must contain.' },
      days: { type: 'number', description: 'How far to look back.' },
    },
    required: ['words'],
  },
  run: () => [],
});

const [lookUp, refund] = TOOLS;

export const WORKLOADS = {
  short: { instructions: INSTRUCTIONS, tools: TOOLS, inputOf, modelCalls: CALLS_OF_THE_MODEL },
  long: {
    instructions: `${INSTRUCTIONS}\n${linesOf(8192, houseRule)}`,
    tools: [
      { ...lookUp, run: (args) => ({ ...lookUp.run(args), history: historyOf(args.order) }) },
      refund,
      ...Array.from({ length: SPARE_TOOLS }, spareTool),
    ],
    inputOf: (id) => inputOf(`${id}~${LOOKUPS - 1}`),
    modelCalls: LOOKUPS + 2,
    /** Each answer is streamed, after so many pieces of text. */
    pieces: 40,
  },
};

export const runTool = ({ tools }, name, args) =>
  tools.find((tool) => tool.name === name).run(args);
