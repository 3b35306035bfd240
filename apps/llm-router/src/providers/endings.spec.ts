import { finishOf } from './endings.ts';
import { joinedArguments } from './wire.ts';

function outcomeOf(reason) {
  try {
    return finishOf(reason, undefined);
  } catch (failure) {
    return failure.kind;
  }
}

test.each([
  ['stop', 'complete'],
  ['STOP', 'complete'],
  ['eos_token', 'complete'],
  ['function_call', 'complete'],
  [null, 'complete'],
  ['MAX_TOKENS', 'cut'],
  ['model_length', 'cut'],
  ['content_filter: RECITATION', 'refused'],
  ['SAFETY', 'refused'],
  ['pause_turn', 'paused'],
  ['network_error', 'lost'],
  ['insufficient_system_resource', 'lost'],
  ['function_call_filter: MALFORMED_FUNCTION_CALL', 'unusable'],
  ['in_progress', 'unusable'],
  ['constructor', 'unusable'],
])('the ending %s is %s', (reason, expected) => {
  expect(outcomeOf(reason)).toBe(expected);
});

test.each([
  [['{"a"', ':1}'], '{"a":1}'],
  [['{}', '{"a":1}'], '{"a":1}'],
  [['{}', '{"a"', ':1}'], '{"a":1}'],
  [['{"a":1}', '{}'], '{"a":1}'],
  [['{"a":1}', '{"a":1}'], '{"a":1}'],
  [['{"a":', '{}', '}'], '{"a":{}}'],
  [['{"a":"}', '{}', '"}'], '{"a":"}{}"}'],
  [['{"a":1}', '{"a":2}'], '{"a":1}{"a":2}'],
])('arguments that come as %j are %s', (pieces, expected) => {
  expect(pieces.reduce(joinedArguments, '')).toBe(expected);
});
