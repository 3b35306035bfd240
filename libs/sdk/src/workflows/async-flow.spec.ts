import { z } from 'zod';
import { AsyncFlow } from './async-flow.ts';
import { Execution } from './execution.ts';

async function firstStopOf(body) {
  const execution = new Execution('seed', async (own) => body(new AsyncFlow(own, 'w_step', {})));
  await execution.hear({ at: 0, marks: [], outcomes: [] });
  return execution.stop;
}

it.each([
  ['a promise in its output', (flow) => ({ paid: flow.tool('pay', {}) }), 'Put await'],
  ['a promise as an input', (flow) => flow.agent('judge', flow.tool('pay', {})), 'Put await'],
  ['a promise in a text', (flow) => flow.ask(`Pay ${flow.tool('sum', {})}?`), 'Put await'],
  ['a Map in its output', () => new Map([[1, 2]]), 'Give an object or a list'],
  ['a Set in an argument', (flow) => flow.tool('pay', { ids: new Set([1]) }), 'or a list'],
  ['an iterator in its output', () => new Map().keys(), 'This Map Iterator is not JSON'],
  ['a schema in place of the options', (flow) => flow.ask('Pay?', z.boolean()), '{ answer:'],
  ["a slip in a question's options", (flow) => flow.ask('Pay?', { schema: {} }), 'Unknown key'],
  ["a slip in an event's options", (flow) => flow.event('paid', { timeout: 5 }), 'Unknown key'],
  ['a number in place of the options', (flow) => flow.event('paid', 5), 'expected object'],
  ["a slip in a step's options", (flow) => flow.step('a', () => 1, { readonly: true }), 'readOnly'],
])('fails a body with %s, and takes no step', async (_what, body, advice) => {
  expect(await firstStopOf(body)).toEqual({
    steps: [],
    ending: { failure: { message: expect.stringContaining(advice) } },
  });
});
