import { EventEmitter } from 'node:events';
import { Cancellations } from './cancellations.ts';

it('cancels a call that another replica serves, for its own key and session alone', async () => {
  const events = new EventEmitter();
  const bus = { broadcast: events.emit.bind(events), listen: events.on.bind(events) };
  const [serving, other] = [new Cancellations(bus), new Cancellations(bus)];
  await serving.onModuleInit();
  const send = (replica, name, session, message) =>
    replica.hear({ tenant: 'shop', actor: { name } }, message, {
      request: { headers: { 'mcp-session-id': session } },
      raw: new EventEmitter(),
    });
  const call = send(serving, 'ann', 'one', { method: 'tools/call', id: 1 });
  const cancel = { method: 'notifications/cancelled', params: { requestId: 1 } };

  send(other, 'bob', 'one', cancel);
  send(other, 'ann', 'two', cancel);
  expect(call.aborted).toBe(false);
  send(other, 'ann', 'one', cancel);
  expect(call.aborted).toBe(true);
});
