import { useChat, type UseChatHelpers } from '@ai-sdk/react';
import { DefaultChatTransport, isToolUIPart, type UIMessage } from 'ai';
import { useEffect, useMemo, useState } from 'react';
import type { Session } from './session.ts';

const API = '/v1/chat/support';

export type Message = UIMessage<
  { status?: string; error?: { message: string } },
  { question: { schema?: { enum?: string[] } } }
>;

export type Thread = UseChatHelpers<Message> & { isOffline: boolean };

const pause = (ms: number) => new Promise((resume) => setTimeout(resume, ms));

const hasConfirmed = ({ messages }: { messages: Message[] }): boolean =>
  messages.some(({ parts }) =>
    parts.some((part) => isToolUIPart(part) && part.state === 'approval-responded'),
  );

/** `useChat`, kept in step with the thread that Belay has. */
export function useThread({ fetch }: Session, id: string): Thread {
  const transport = useMemo(
    () =>
      new DefaultChatTransport<Message>({
        api: API,
        fetch,
        // Belay has the history, so the rest need not be sent.
        prepareSendMessagesRequest: ({ messages, trigger, messageId }) => ({
          body: {
            id,
            trigger,
            messageId,
            messages: messages.filter((one) => one.id === messageId || one === messages.at(-1)),
          },
        }),
      }),
    [fetch, id],
  );
  const chat = useChat<Message>({ id, transport, sendAutomaticallyWhen: hasConfirmed });
  const { status, setMessages, resumeStream, clearError } = chat;
  const [isOffline, setOffline] = useState(false);
  const isIdle = status === 'ready' || status === 'error';

  // Whenever nothing streams: read the thread, resume an open answer, or wait for staff.
  useEffect(() => {
    if (!isIdle) return;
    const leaving = new AbortController();
    const { signal } = leaving;

    async function read(wait: number): Promise<Message[]> {
      const answer = await fetch(`/v1/threads/${id}/messages?format=ai-sdk&wait=${wait}`, {
        signal,
      });
      if (answer.status === 404) return [];
      if (!answer.ok) throw new Error(answer.statusText);
      return ((await answer.json()) as { items: Message[] }).items;
    }

    function show(stored: Message[]): void {
      let unsent: Message[] = [];
      setMessages((shown) => {
        unsent = shown
          .slice(-1)
          .filter((last) => last.role === 'user' && stored.every(({ id }) => id !== last.id));
        return [...stored, ...unsent];
      });
      if (unsent.length === 0) clearError();
    }

    async function keepUp(): Promise<void> {
      for (let wait = 0; !signal.aborted;) {
        const stored = await read(wait).catch(() => undefined);
        if (signal.aborted) return;
        setOffline(!stored);
        if (stored) show(stored);
        const has = (wanted: string) => stored?.some(({ metadata }) => metadata?.status === wanted);
        if (has('running')) await resumeStream();
        else if (stored && !has('waiting')) return;
        wait = has('waiting') && !has('running') ? 30 : 0;
        await pause(stored ? 200 : 1000);
      }
    }

    void keepUp();
    return () => leaving.abort();
  }, [isIdle, fetch, id, setMessages, resumeStream, clearError]);

  /** A closed connection could as well be a reload, so Belay is told. The stream then ends by itself. */
  async function stop(): Promise<void> {
    await fetch(`${API}/${id}/stream`, { method: 'DELETE' }).catch(chat.stop);
  }

  return { ...chat, stop, isOffline };
}
