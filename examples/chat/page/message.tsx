import { getToolName, isToolUIPart, type ToolUIPart } from 'ai';
import type { ReactNode } from 'react';
import type { Message, Thread } from './use-thread.ts';

const TITLES: Record<string, string> = { refund: 'Refund', track_order: 'Tracking' };

function stateOf(part: ToolUIPart): string {
  if (part.state === 'approval-requested') return 'Please confirm';
  if (part.state === 'output-denied') return 'You declined';
  if (part.state === 'output-error') return part.errorText;
  if (part.state !== 'output-available') return 'Working…';
  if (!part.preliminary) return 'Done';
  const { status, progress } = part.output as { status: string; progress?: unknown };
  return status === 'waiting' ? 'Waiting for our staff' : `${progress ?? 'Working'}…`;
}

function Call({ part, thread }: { part: ToolUIPart; thread: Thread }): ReactNode {
  const name = getToolName(part);
  const answer = (approved: boolean) => () =>
    void thread.addToolApprovalResponse({ id: part.approval?.id ?? '', approved });
  return (
    <div className={`call ${part.state}`}>
      <p>
        <strong>{TITLES[name] ?? name}</strong> <span>{stateOf(part)}</span>
      </p>
      <dl>
        {Object.entries(part.input ?? {}).map(([key, value]) => (
          <div key={key}>
            <dt>{key}</dt>
            <dd>{typeof value === 'string' ? value : JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
      {part.state === 'approval-requested' && (
        <p>
          <button className="main" onClick={answer(true)}>
            Confirm
          </button>
          <button onClick={answer(false)}>Decline</button>
        </p>
      )}
    </div>
  );
}

export function MessageView({
  message,
  thread,
  children,
}: {
  message: Message;
  thread: Thread;
  children: ReactNode;
}): ReactNode {
  const { role, parts, metadata: { status, error } = {} } = message;
  return (
    <li className={role}>
      {parts.map((part, i) => {
        if (isToolUIPart(part)) return <Call key={i} part={part as ToolUIPart} thread={thread} />;
        if (part.type === 'text')
          return (
            <p key={i} className="words">
              {part.text}
            </p>
          );
        if (part.type === 'reasoning')
          return (
            <p key={i} className="aside">
              {part.text}
            </p>
          );
        if (part.type === 'source-document')
          return (
            <p key={i} className="aside">
              Source: {part.title}
            </p>
          );
        if (part.type === 'file')
          return part.mediaType.startsWith('image/') ? (
            <img key={i} src={part.url} alt={part.filename ?? 'Attachment'} />
          ) : (
            <p key={i} className="aside">
              {part.filename ?? 'PDF'}
            </p>
          );
        if (part.type !== 'data-question' || status !== 'waiting') return null;
        return (
          <p key={i}>
            {part.data.schema?.enum?.map((text) => (
              <button key={text} onClick={() => void thread.sendMessage({ text })}>
                {text}
              </button>
            ))}
          </p>
        );
      })}
      {status === 'running' && parts.length === 0 && <p className="aside">Thinking…</p>}
      {status === 'cancelled' && <p className="aside">Stopped.</p>}
      {error && <p role="alert">{error.message}</p>}
      {children}
    </li>
  );
}
