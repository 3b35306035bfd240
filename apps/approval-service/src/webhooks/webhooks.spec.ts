import { Config } from '@belay/config';
import { deliveryMachine } from './delivery-machine.ts';
import { Webhooks } from './webhooks.ts';

const SECRET = `whsec_${Buffer.alloc(32).toString('base64')}`;
const webhooksOf = (hook, environment) =>
  new Webhooks(Config.of({ webhooks: { hook } }), environment);
const signed = { url: 'http://127.0.0.1/hook', secretEnv: 'S' };

it.each([
  [signed, {}, 'webhooks.hook.secretEnv'],
  [signed, { S: 'whsec_c2hvcnQ=' }, 'webhooks.hook.secretEnv'],
  [{ ...signed, when: 'args.a' }, { S: SECRET }, 'webhooks.hook.when'],
  [
    { format: 'slack', urlEnv: 'U' },
    { U: 'https://me:private@example.com' },
    /urlEnv(?!.*private)/,
  ],
  [{ format: 'slack', url: 'https://hooks.slack.com/services/x' }, {}, 'urlEnv'],
  [
    { ...signed, when: 'event.status == "failed"' },
    { S: SECRET },
    /no "status".*event.data.status/,
  ],
  [{ url: signed.url }, {}, 'signing secret'],
  [{ secretEnv: 'S' }, {}, 'either url or urlEnv'],
])('refuses %j with %j', (hook, environment, message) => {
  expect(() => webhooksOf(hook, environment)).toThrow(message);
});

it('tells of the tenant default alone, unless others are named', () => {
  const notice = { type: 'tool.unclaimed', data: {} };
  const webhooks = webhooksOf({ ...signed, when: 'event.data.missing' }, { S: SECRET });
  expect(['default', 'other'].map((tenant) => webhooks.bodiesFor(tenant, notice).length)).toEqual([
    1, 0,
  ]);
});

it.each([
  ['120', 120_000],
  ['Thu, 01 Jan 1970 00:10:00 GMT', 540_000],
  ['Thu, 01 Jan 1970 00:00:01 GMT', undefined],
  ['soon', undefined],
])('reads Retry-After: %s', async (after, ms) => {
  const busy = async () => new Response(null, { status: 429, headers: { 'retry-after': after } });
  const webhooks = new Webhooks(Config.of({ webhooks: { hook: signed } }), { S: SECRET }, busy);
  expect((await webhooks.post('hook', 'id', '{}', 60_000)).retryAfterMs).toBe(ms);
});

it('tries for about two days, and then gives up', () => {
  const at = { tenant: 't', id: 'msg_00', now: 0 };
  let [delivery] = deliveryMachine.decide(undefined, { type: 'notice', delivery: {} }, at);
  for (;;) {
    [delivery] = deliveryMachine.decide(
      delivery,
      { type: 'attempted', attempt: delivery.attempts, failure: { error: 'No.' } },
      at,
    );
    if (delivery.status === 'failed') break;
    at.now = deliveryMachine.dueAt(delivery);
    [delivery] = deliveryMachine.decide(delivery, { type: 'tick' }, at);
  }
  expect([delivery.attempts, Math.round(at.now / 3_600_000)]).toEqual([11, 45]);
});
