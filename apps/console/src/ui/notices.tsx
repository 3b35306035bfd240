// What came of an action, where its own form is no longer there to say so.
import { type ReactNode, useSyncExternalStore } from 'react';
import { onSessionChange, sessionMark } from '../api/session.ts';

interface Notice {
  text: string;
  tone?: 'warn' | 'bad';
  link?: [label: string, href: string];
}

let notices: Notice[] = [];
const listeners = new Set<() => void>();

function show(next: Notice[]): void {
  notices = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

let mark = sessionMark();
onSessionChange(() => {
  if (mark !== sessionMark()) show([]);
  mark = sessionMark();
});

/** A refusal stays until it is dismissed. Other news must not pass for that of the next action or page. */
export const clearNews = (): void => show(notices.filter(({ tone }) => tone === 'bad'));

addEventListener('hashchange', clearNews);

export function announce(notice: Notice): void {
  show([...notices.filter(({ text }) => text !== notice.text), notice]);
}

export function Notices(): ReactNode {
  const shown = useSyncExternalStore(subscribe, () => notices);
  return (
    <div className="notices" aria-live="polite">
      {shown.map((notice) => {
        const { text, tone = '', link } = notice;
        return (
          <div key={text} className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
            <span>
              {text} {link && <a href={link[1]}>{link[0]}</a>}
            </span>
            <button onClick={() => show(shown.filter((one) => one !== notice))}>Dismiss</button>
          </div>
        );
      })}
    </div>
  );
}
