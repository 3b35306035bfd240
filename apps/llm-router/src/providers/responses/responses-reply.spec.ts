import { parseReply } from '../reply-json.ts';
import { replyFromWhole } from './responses-reply.ts';

it('keeps arguments that come as an object, with all their digits', () => {
  const call = '{"type":"function_call","name":"refund","arguments":{"id":1234567890123456789}}';
  const { calls } = replyFromWhole(parseReply(`{"status":"completed","output":[${call}]}`));
  expect(calls).toEqual([{ tool: 'refund', arguments: '{"id":1234567890123456789}' }]);
});
