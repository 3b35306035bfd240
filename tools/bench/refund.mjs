// The refund in its short form: three model calls, with a tool call between each two.

export const INSTRUCTIONS = 'Look the order up, refund its total, and report that as JSON.';
export const CALLS_OF_THE_MODEL = 3;
export const USAGE = { prompt_tokens: 200, completion_tokens: 20, total_tokens: 220 };

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const [text, number] = [{ type: 'string' }, { type: 'number' }];

/** The order `A~3` refers to `A~2`, which makes a longer run. One that starts with `dear` needs an approval. */
function lookUp(order) {
  const [id, steps] = order.split('~');
  if (steps > 0) return { seeAlso: steps > 1 ? `${id}~${steps - 1}` : id };
  return { order, total: order.startsWith('dear') ? 4000 : 25 };
}

export const TOOLS = [
  {
    name: 'lookup_order',
    description: 'Find an order and its total.',
    inputSchema: object({ order: text }),
    idempotent: true,
    run: ({ order }) => lookUp(order),
  },
  {
    name: 'issue_refund',
    description: 'Return money for an order.',
    inputSchema: object({ order: text, amount: number }),
    run: ({ order, amount }) => ({ receipt: `R-${order}`, amount }),
  },
];
export const OUTPUT = object({ receipt: text, amount: number });

export const inputOf = (id) => `I want my money back for the order ${id}`;
export const outputOf = (id) => ({ receipt: `R-${id}`, amount: 25 });

/** What the model does next: a call as `[tool, arguments]`, or its answer. */
export function moveAfter({ role, content }) {
  if (role === 'user') return ['lookup_order', { order: content.split(' ').at(-1) }];
  const { order, total, seeAlso } = JSON.parse(content);
  if (seeAlso) return ['lookup_order', { order: seeAlso }];
  return order ? ['issue_refund', { order, amount: total }] : content;
}
