import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { Chat } from './chat.tsx';
import { sessionOf } from './session.ts';

function Shop({ user, onLeave }: { user: string; onLeave(): void }): ReactNode {
  const session = useMemo(() => sessionOf(user), [user]);
  const [id, setId] = useState(() => location.hash.slice(1) || crypto.randomUUID());
  const [threads, setThreads] = useState<{ id: string; title: string }[]>([]);
  // In the address, so that a reload finds the conversation.
  useEffect(() => history.replaceState(null, '', `#${id}`), [id]);
  const list = useCallback(() => {
    session
      .fetch('/v1/threads?limit=20')
      .then((answer) => answer.json())
      .then(
        ({ items = [] }) => setThreads(items),
        () => undefined,
      );
  }, [session]);

  return (
    <>
      <header>
        <h1>Support</h1>
        <span className="aside">{user}</span>
        <button className="link" onClick={onLeave}>
          Sign out
        </button>
      </header>
      <nav aria-label="Conversations">
        <button onClick={() => setId(crypto.randomUUID())}>New chat</button>
        {threads.map((thread) => (
          <button key={thread.id} aria-current={thread.id === id} onClick={() => setId(thread.id)}>
            {thread.title || 'Attachment'}
          </button>
        ))}
      </nav>
      <Chat key={id} {...{ session, id }} onChange={list} />
    </>
  );
}

function App(): ReactNode {
  const [user, setUser] = useState(sessionStorage.getItem('user') ?? '');
  function become(name: string): void {
    sessionStorage.setItem('user', name);
    if (!name) history.replaceState(null, '', '#');
    setUser(name);
  }
  if (user) return <Shop user={user} onLeave={() => become('')} />;
  return (
    <main className="sign-in">
      <h1>Support</h1>
      <form action={(fields) => become(String(fields.get('name')).trim())}>
        <input
          name="name"
          aria-label="Your name"
          placeholder="Your name"
          required
          maxLength={256}
          autoFocus
        />
        <button className="main">Sign in</button>
      </form>
    </main>
  );
}

createRoot(document.getElementById('root') as HTMLElement).render(<App />);
