import { randomUUID } from 'node:crypto';
import { AbstractChat, DefaultChatTransport, isToolUIPart } from 'ai';
import { lastAssistantMessageIsCompleteWithApprovalResponses as isAnswered } from 'ai';
import { REFUND, request } from './tenant.ts';
import { until } from './waiting.ts';

export const CONFIRM = { tool: 'refund', action: 'confirm' };

/** What `useChat` wraps, with its messages in a plain object. */
class Chat extends AbstractChat {
  constructor({ messages = [], ...options }) {
    const state = {
      messages,
      status: 'ready',
      pushMessage: (message) => (state.messages = [...state.messages, state.snapshot(message)]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (i, message) =>
        (state.messages = state.messages.with(i, state.snapshot(message))),
      snapshot: (value) => value && JSON.parse(JSON.stringify(value)),
    };
    super({ ...options, state });
  }
}

/** A line for each message, with a call as `tool:state`. */
export const linesOf = (messages) =>
  messages.map(({ role, parts }) => {
    const shown = parts.map((part) => {
      if (!isToolUIPart(part)) return part.type === 'text' ? part.text : `<${part.type}>`;
      return `${part.type.slice('tool-'.length)}:${part.preliminary ? part.output.status : part.state}`;
    });
    return `${role}: ${shown.join(' | ')}`;
  });

/** An end user with a token, and the AI SDK's own client. */
export async function customer(t, { url }, agent, { user = 'ana', ...terms } = {}) {
  const { token } = await t.belay.createUserToken({ user, agents: [agent], ...terms });
  const api = (...args) => request(url, token, ...args);
  const heard = [];
  async function recording(...args) {
    const response = await fetch(...args);
    const copy = new TransformStream({
      transform: (chunk, next) => (heard.push(Buffer.from(chunk).toString()), next.enqueue(chunk)),
    });
    return response.body ? new Response(response.body.pipeThrough(copy), response) : response;
  }

  function open(id = randomUUID(), messages = []) {
    const headers = { authorization: `Bearer ${token}` };
    const transport = new DefaultChatTransport({
      api: `${url}/v1/chat/${agent}`,
      headers,
      fetch: recording,
    });
    const chat = new Chat({ id, messages, transport, sendAutomaticallyWhen: isAnswered });
    const stored = async (query = '') =>
      (await api('GET', `/v1/threads/${id}/messages?format=ai-sdk${query}`)).body.items;
    const calls = () => chat.messages.flatMap(({ parts }) => parts.filter(isToolUIPart));
    return Object.assign(chat, {
      calls,
      stored,
      lines: () => linesOf(chat.messages),
      say: (text, more) => chat.sendMessage({ text, ...more }),
      shows: (text) => until(() => chat.lines().join().includes(text)),
      run: () => ({ id: chat.lastMessage.metadata.runId }),
      /** A new page on the same thread. */
      reload: async () => open(id, await stored()),
      async confirm(approved = true) {
        const { id } = calls().find(({ state }) => state === 'approval-requested').approval;
        await chat.addToolApprovalResponse({ id, approved });
        await until(
          () =>
            chat.status === 'error' ||
            (chat.status === 'ready' &&
              calls().every(({ state }) => state !== 'approval-responded')),
        );
      },
    });
  }
  return { token, api, open, heard: () => heard.join('') };
}

/** Asks for a refund of the number in the newest message, tells what came of a call, and else repeats. */
export const clerk = ({ messages }) => {
  const { role, content } = messages.at(-1);
  if (role === 'tool')
    return { text: /"error"/.test(content) ? JSON.parse(content).error.code : 'Done.' };
  const said = content.split('\n\n').at(-1);
  const [amount] = /\d+/.exec(said) ?? [];
  return amount
    ? { calls: [['refund', { amount: Number(amount) }]] }
    : { text: `You said ${said}` };
};

/** A chat with that clerk. */
export async function atTheDesk(t, stack, definition = {}) {
  const model = t.model(clerk);
  const agent = await t.agent(model, { tools: [REFUND], ...definition });
  const ana = await customer(t, stack, agent);
  const prompt = () =>
    model.requests
      .at(-1)
      .messages.filter(({ role }) => role !== 'system')
      .map(({ role, content }) => `${role}: ${content ?? ''}`);
  return { model, agent, ana, prompt, chat: ana.open(), paid: t.pay() };
}
