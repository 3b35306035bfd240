import { jest } from '@jest/globals';
import { perform } from './perform.ts';

it.each([
  ['ToolError', {}],
  ['Declined', { declined: true }],
])("knows a %s of the SDK's other copy, as a CommonJS module throws it", async (name, more) => {
  jest.resetModules();
  const other = await import('../tool.ts');
  const tool = other.tool({
    name: 'pay',
    input: { type: 'object' },
    run: () => Promise.reject(new other[name]('No.')),
  });
  const outcome = await perform(tool, { arguments: {} }, new AbortController().signal, {
    onError: () => undefined,
  });
  expect(outcome).toEqual({ error: { message: 'No.', ...more } });
});
