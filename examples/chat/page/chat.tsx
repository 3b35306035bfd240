import { type FormEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { MessageView } from './message.tsx';
import type { Session } from './session.ts';
import { type Message, useThread } from './use-thread.ts';

const wordsOf = ({ parts }: Message): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

/** A refusal is a problem document, whose `detail` a customer may read. */
function reasonOf({ message }: Error): string {
  try {
    return (JSON.parse(message) as { detail: string }).detail;
  } catch {
    return 'That was not sent.';
  }
}

export function Chat({
  session,
  id,
  onChange,
}: {
  session: Session;
  id: string;
  onChange(): void;
}): ReactNode {
  const thread = useThread(session, id);
  const { messages, status, error, isOffline } = thread;
  const [text, setText] = useState('');
  const [edited, setEdited] = useState<Message>();
  const [files, setFiles] = useState<FileList | null>(null);
  const end = useRef<HTMLDivElement>(null);
  const isBusy = status === 'submitted' || status === 'streaming';
  const last = messages.at(-1);
  useEffect(() => void end.current?.scrollIntoView({ block: 'end' }), [messages]);
  useEffect(onChange, [onChange, isBusy]);

  async function send(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    if (isBusy || !(text.trim() || files?.length)) return;
    const kept = edited?.parts.filter((part) => part.type === 'file');
    const sent = thread.sendMessage({ text, files: files ?? kept, messageId: edited?.id });
    setText('');
    setEdited(undefined);
    setFiles(null);
    await sent;
  }

  function edit(message?: Message): void {
    setEdited(message);
    setText(message ? wordsOf(message) : '');
  }

  return (
    <main>
      <div className="log" role="log" tabIndex={0}>
        {messages.length === 0 && <p className="aside">Ask about an order, or for a refund.</p>}
        <ol>
          {messages.map((message, i) => (
            <MessageView key={message.id} {...{ message, thread }}>
              {!isBusy && message.role === 'user' && (
                <button className="link" onClick={() => edit(message)}>
                  Edit
                </button>
              )}
              {!isBusy &&
                message === last &&
                message.metadata?.status !== 'waiting' &&
                (message.role === 'user' || messages[i - 1]?.role === 'user') && (
                  <button className="link" onClick={() => void thread.regenerate()}>
                    Try again
                  </button>
                )}
            </MessageView>
          ))}
        </ol>
        {isOffline ? (
          <p role="status">Reconnecting…</p>
        ) : (
          error && last?.role === 'user' && <p role="alert">{reasonOf(error)}</p>
        )}
        <div ref={end} />
      </div>
      {edited && (
        <p className="aside">
          This replaces that message and all after it.{' '}
          <button className="link" onClick={() => edit()}>
            Cancel
          </button>
        </p>
      )}
      <form onSubmit={(event) => void send(event)}>
        <label className="attach">
          {files?.length ? `${files.length} attached` : 'Attach'}
          <input
            key={messages.length}
            type="file"
            multiple
            accept="image/*,application/pdf"
            onChange={({ target }) => setFiles(target.files)}
          />
        </label>
        <input
          aria-label="Message"
          placeholder="Write a message"
          autoFocus
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        {isBusy ? (
          <button key="stop" type="button" onClick={() => void thread.stop()}>
            Stop
          </button>
        ) : (
          <button key="send" className="main">
            Send
          </button>
        )}
      </form>
    </main>
  );
}
