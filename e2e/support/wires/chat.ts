import { VENDORS } from '@belay/config';
import {
  argumentsText,
  checkStrictSchema,
  checkToolNames,
  checkToolSchema,
  demand,
  halves,
  OPENAI_STRICT,
  sign,
} from './rules.ts';

// Chat Completions, with the quirks in each vendor's entry, and the habits of its replies.

const KNOWN_FIELDS = [
  'model',
  'messages',
  'tools',
  'tool_choice',
  'max_tokens',
  'temperature',
  'response_format',
  'stream',
];

const signatureOf = (model) => ({ google: { thought_signature: sign(model) } });

function checkCalls({ tool_calls: calls = [] }, following, { vendor, model }) {
  const answered = following.slice(0, calls.length).map((message) => message.tool_call_id);
  for (const { id, function: called } of calls) {
    demand(
      (vendor === 'mistral' ? /^[a-zA-Z\d]{9}$/ : /^.{1,40}$/).test(id),
      `Invalid call id ${id}.`,
    );
    demand(answered.includes(id), `The call ${id} must be followed by its result.`);
    demand(/^\{.*\}$/s.test(called.arguments), 'Arguments must be a JSON object.');
  }
  if (!VENDORS[vendor].signsCalls || calls.length === 0) return;
  const signature = calls[0].extra_content?.google.thought_signature;
  demand(
    [sign(model), 'skip_thought_signature_validator'].includes(signature),
    'A call lacks its thought_signature.',
  );
}

function check(request) {
  const { vendor, messages, tools = [], response_format: format, headers } = request;
  const { hasOpenAiModels: isOpenAi, ...quirks } = VENDORS[vendor];
  demand(request[isOpenAi ? 'max_completion_tokens' : 'max_tokens'], 'The output has no limit.');
  demand(!(isOpenAi && request.max_tokens), 'max_tokens is not supported with this model.');
  demand(request.stream || !request.stream_options, 'stream_options needs stream.');
  demand(vendor !== 'azure' || headers['api-key'], 'The api-key header is missing.', 401);
  for (const field of quirks.refusesUnknownFields ? request.fields : [])
    demand(KNOWN_FIELDS.includes(field), `Extra inputs are not permitted: ${field}.`, 422);
  for (const tool of tools) checkToolSchema(tool.function.parameters);
  checkToolNames(tools.map((tool) => tool.function.name));
  if (isOpenAi && format?.json_schema.strict)
    checkStrictSchema(format.json_schema.schema, OPENAI_STRICT);

  messages.forEach((message, i) => {
    const { role, content, tool_calls: calls } = message;
    const hasParts = role === 'user' && Array.isArray(content);
    demand(
      typeof content === 'string' || hasParts || calls?.length,
      'A message needs content or calls.',
    );
    demand(!('name' in message), 'messages[].name is not supported.');
    demand(
      quirks.signsCalls || !calls?.some((call) => call.extra_content),
      'Unknown extra_content.',
    );
    const isUserAfterTool = role === 'user' && messages[i - 1]?.role === 'tool';
    demand(
      !quirks.refusesUserAfterResult || !isUserAfterTool,
      "Unexpected role 'user' after role 'tool'.",
    );
    checkCalls(message, messages.slice(i + 1), request);
  });
}

function usageOf({ input, cached = 0, written = 0, output, reasoning = 0 }, vendor) {
  const usage = {
    prompt_tokens: input,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
  };
  return vendor === 'gemini'
    ? { ...usage, completion_tokens: output - reasoning }
    : {
        ...usage,
        completion_tokens: output,
        completion_tokens_details: { reasoning_tokens: reasoning },
      };
}

function callsOf({ calls }, { vendor, model }) {
  return calls.map(([name, args], i) => ({
    id: `vendor.id:${i}`,
    type: 'function',
    function: { name, arguments: argumentsText(args) },
    extra_content: VENDORS[vendor].signsCalls && i === 0 ? signatureOf(model) : undefined,
  }));
}

function reasonOf({ finish, reason, calls }, { vendor }) {
  const usual = calls.length > 0 && vendor !== 'gemini' ? 'tool_calls' : 'stop';
  return { cut: 'length', refused: 'content_filter' }[finish] ?? reason ?? usual;
}

function whole(reply, request) {
  const message = { content: reply.text ?? null, tool_calls: callsOf(reply, request) };
  const choices = [{ message, finish_reason: reasonOf(reply, request) }];
  return { choices, usage: reply.usage && usageOf(reply.usage, request.vendor) };
}

function* callDeltas(calls, vendor) {
  // Gemini sends no index, and Ollama sends 0 for every call.
  if (vendor === 'gemini' || vendor === 'ollama') {
    for (const call of calls) yield { ...call, index: vendor === 'ollama' ? 0 : undefined };
    return;
  }
  for (const [index, { id, function: called }] of calls.entries())
    yield { index, id, function: { name: called.name, arguments: '' } };
  for (const half of [0, 1])
    for (const [index, call] of calls.entries())
      yield { index, function: { arguments: halves(call.function.arguments)[half] } };
}

async function* events(reply, request) {
  const { vendor } = request;
  const chunk = (delta) => ({ choices: [{ delta, finish_reason: null }] });
  if (vendor === 'azure') yield { choices: [], prompt_filter_results: [] };
  if (vendor === 'openrouter') yield ': OPENROUTER PROCESSING';
  yield chunk({ role: 'assistant', content: '' });
  for (const text of reply.thinking ? halves(reply.thinking) : []) {
    const detail = { type: 'reasoning.text', index: 0, text };
    yield chunk(
      vendor === 'openrouter' ? { reasoning_details: [detail] } : { reasoning_content: text },
    );
  }
  for await (const text of reply.pieces)
    yield chunk({ content: vendor === 'mistral' ? [{ type: 'text', text }] : text });
  for (const call of callDeltas(callsOf(reply, request), vendor))
    yield chunk({ tool_calls: [call] });

  const last = { choices: [{ delta: {}, finish_reason: reasonOf(reply, request) }] };
  const usage = reply.usage && usageOf(reply.usage, vendor);
  if (VENDORS[vendor].refusesUnknownFields) yield { ...last, usage };
  else if (vendor === 'groq') yield { ...last, x_groq: { usage } };
  else
    yield* [
      last,
      ...(request.stream_options?.include_usage
        ? [{ choices: [], usage, service_tier: reply.tier }]
        : []),
    ];
  yield 'data: [DONE]';
}

export const chat = {
  check,
  whole,
  events,
  overloaded: { error: { message: 'Overloaded.', code: 503 } },
  resultsOf: ({ messages }) =>
    messages.filter(({ role }) => role === 'tool').map(({ content }) => content),
};
