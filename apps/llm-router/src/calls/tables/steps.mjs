import { tablesOf } from '@belay/durable/tables';
import { modelCallMachine } from '../model-call-machine.ts';

export const table = tablesOf(modelCallMachine, {
  key: { tenant: 'acme', id: 'model_1' },
  nameOf: (row) => row.result?.outcome.kind ?? (row.isWithdrawn ? 'withdrawn' : 'claimed'),
});

const command = (type, fields) => ({
  type,
  id: 'model_1',
  runId: 'run',
  owner: 'one',
  claim: 1,
  ...fields,
});

/** A token of the primary costs $0.001, so its worst case is $0.30. */
export const call = (fields, grant) =>
  command('model.call', {
    call: { models: ['primary', 'fallback'] },
    grant: {
      number: 7,
      grantedAt: 1,
      worstCase: { inputTokens: 200, outputTokens: 100, nanos: '600000000' },
      prices: ['1000', '2000'].map((rate) => ({ inputPerMillion: rate, outputPerMillion: rate })),
      undeclared: [],
      ...grant,
    },
    isQueued: false,
    ...fields,
  });
export const deny = command('model.deny', { error: { code: 'budget_exceeded', message: 'No.' } });
export const withdraw = command('model.withdraw');
export const inquire = command('model.inquire');
export const erase = { type: 'erase' };
export const lapse = ({ now }) => ({ type: 'lapse', heardAt: now });

/** The router has left the primary behind, and is about to ask the fallback. */
export const triesFallback = {
  type: 'risk',
  charge: { model: 'fallback', nanos: '600000000', estimated: true },
  passed: [{ model: 'primary', result: 'unavailable', start: 0, end: 1 }],
};

export const finished = (fields) => ({ type: 'model.finished', ...fields });
export const frees = (grant) => ({ type: 'hold.close', grant, charges: [] });
