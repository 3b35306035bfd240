import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { REFUND } from './tenant.ts';

// An outside agent, in each API, by that vendor's own SDK. Streams go through the SDK's helpers, which check their order.

const heard = (stream, event, onText) => (onText ? stream.on(event, onText) : stream);

const WAYS = {
  chat: {
    tool: ({ name, inputSchema: parameters }) => ({
      type: 'function',
      function: { name, parameters },
    }),
    async send({ chat: { completions } }, { history, system, ...fields }, options, onText) {
      const messages = system ? [{ role: 'system', content: system }, ...history] : history;
      const body = { messages, ...fields };
      const raw = await (fields.stream
        ? heard(
            completions.stream({ ...body, stream_options: { include_usage: true } }, options),
            'content',
            onText,
          ).finalChatCompletion()
        : completions.create(body, options));
      const [{ message, finish_reason: ending }] = raw.choices;
      const calls = (message.tool_calls ?? []).map(({ id, function: called }) => ({
        id,
        name: called.name,
        args: JSON.parse(called.arguments),
      }));
      return { raw, ending, calls, text: message.content ?? '', echo: [message] };
    },
    results: (pairs) =>
      pairs.map(([{ id }, content]) => ({ role: 'tool', tool_call_id: id, content })),
  },

  responses: {
    tool: ({ name, inputSchema: parameters }) => ({
      type: 'function',
      name,
      parameters,
      strict: false,
    }),
    async send({ responses }, { history: input, system, ...fields }, options, onText) {
      const body = { input, instructions: system, ...fields };
      const raw = await (fields.stream
        ? heard(
            responses.stream(body, options),
            'response.output_text.delta',
            onText && (({ delta }) => onText(delta)),
          ).finalResponse()
        : responses.create(body, options));
      const calls = raw.output
        .filter(({ type }) => type === 'function_call')
        .map((call) => ({ id: call.call_id, name: call.name, args: JSON.parse(call.arguments) }));
      const parts = raw.output.flatMap((item) => (item.type === 'message' ? item.content : []));
      const text = parts.map((part) => part.text).join('');
      return { raw, ending: raw.status, calls, text, echo: raw.output };
    },
    results: (pairs) =>
      pairs.map(([{ id }, output]) => ({ type: 'function_call_output', call_id: id, output })),
  },

  messages: {
    tool: ({ name, inputSchema }) => ({ name, input_schema: inputSchema }),
    async send({ messages }, { history, ...fields }, options, onText) {
      const body = { messages: history, max_tokens: 100, ...fields };
      const raw = await (fields.stream
        ? heard(messages.stream(body, options), 'text', onText).finalMessage()
        : messages.create(body, options));
      const of = (kind) => raw.content.filter(({ type }) => type === kind);
      return {
        raw,
        ending: raw.stop_reason,
        calls: of('tool_use').map(({ id, name, input: args }) => ({ id, name, args })),
        text: of('text')
          .map(({ text }) => text)
          .join(''),
        echo: [{ role: 'assistant', content: raw.content }],
      };
    },
    results: (pairs) => [
      {
        role: 'user',
        content: pairs.map(([{ id }, content]) => ({
          type: 'tool_result',
          tool_use_id: id,
          content,
        })),
      },
    ],
  },
};

export const APIS = Object.keys(WAYS);
/** The kind of model that speaks each. */
export const KIND_OF = { chat: 'openai-chat', responses: 'openai', messages: 'anthropic' };

export const sdkFor = (api, url, apiKey, more) =>
  api === 'messages'
    ? new Anthropic({ baseURL: `${url}/anthropic`, apiKey, maxRetries: 0, ...more })
    : new OpenAI({ baseURL: `${url}/openai/v1`, apiKey, maxRetries: 0, ...more });

/** Keeps its own history, as such a program does. `fields` go into each request. */
export function outsideAgent({ url }, key, model, settings = {}) {
  const { api = 'chat', tools = [REFUND], headers, maxRetries = 0, ...fields } = settings;
  const way = WAYS[api];
  const agent = {
    history: [],
    /** From the header of the last answer. */
    runId: undefined,
    sdk: sdkFor(api, url, key, {
      maxRetries,
      defaultHeaders: headers,
      async fetch(...args) {
        const response = await fetch(...args);
        agent.runId = response.headers.get('belay-run') ?? undefined;
        return response;
      },
    }),
    /** Sends its history as it stands, and adds the answer to it. */
    async send({ onText, signal, headers, ...more } = {}) {
      const offered = tools.length > 0 ? tools.map(way.tool) : undefined;
      const { history } = agent;
      const body = { model: model.name ?? model, history, tools: offered, ...fields, ...more };
      const reply = await way.send(agent.sdk, body, { signal, headers }, onText);
      agent.history = [...history, ...reply.echo];
      return (agent.last = reply);
    },
    say(content = 'go', more = undefined) {
      agent.history.push({ role: 'user', content });
      return agent.send(more);
    },
    /** Gives the results of the last answer's calls. */
    report(resultOf = () => 'paid', more = undefined) {
      agent.history.push(...way.results(agent.last.calls.map((call) => [call, resultOf(call)])));
      return agent.send(more);
    },
    /** To the end, and gives the amounts that it was told to pay. */
    async work(content) {
      const paid = [];
      await agent.say(content);
      while (agent.last.calls.length > 0)
        await agent.report(({ args }) => (paid.push(args.amount), 'paid'));
      return paid;
    },
  };
  return agent;
}

/** What a request that must fail is told. */
export async function refusalOf(request) {
  const error = await request.then(
    ({ text }) => Promise.reject(new Error(`It was answered: ${text}`)),
    (thrown) => thrown,
  );
  const { code, message } = error.error?.error ?? error.error ?? {};
  if (!code) throw error;
  return { status: error.status, code, message, retryAfter: error.headers?.get('retry-after') };
}

export const pendingIn = async (t) => (await t.belay.approvals({ status: 'pending' })).items;
