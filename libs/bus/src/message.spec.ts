import { auditOfEvent } from './message.ts';

// A journal's events are told again after an upgrade, and the trail knows a repeat by its id alone.
it('gives the audit record of an event the id that every release gives it', () => {
  const { body } = auditOfEvent('acme', 'run-1/3', { type: 'run.started', at: 1_700_000_000_000 });
  expect(body.id).toBe('18bcfe568003ea006b82f710b5686fc5');
});
