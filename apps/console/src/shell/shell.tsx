import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import { useCaller } from '../api/queries.ts';
import { searchOf, send } from '../api/request.ts';
import { actFor, signOut } from '../api/session.ts';
import logo from '../logo.svg';
import { go, usePath } from '../ui/address.ts';
import { Action, Dialogs } from '../ui/dialog.tsx';
import { Field, type Filled } from '../ui/forms.tsx';
import { Notices } from '../ui/notices.tsx';
import { Navigation } from './navigation.tsx';
import { Routes } from './routes.tsx';
import { ThemeChoice } from './theme.tsx';

function Search(): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog'))
        return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        go(`/runs${searchOf({ search: input.current?.value.trim() })}`);
        event.currentTarget.reset();
      }}
    >
      <input
        ref={input}
        type="search"
        aria-label="Find a run"
        placeholder="Find a run by a word, an id or a user"
      />
      <kbd aria-hidden>/</kbd>
    </form>
  );
}

async function switchTenant({ word }: Filled): Promise<void> {
  const id = word('tenant') ?? '';
  await send('GET', '/v1/me', { headers: { 'belay-tenant': encodeURI(id) } });
  go('/');
  actFor(id);
}

function Account(): ReactNode {
  const { actor, tenant } = useCaller();
  return (
    <div className="row account">
      <span className="quiet">{actor.name}</span>
      {actor.via === 'operator' ? (
        <Action
          label={`Tenant: ${tenant}`}
          title="Act for a tenant"
          submit="Switch"
          isHarmless
          act={switchTenant}
        >
          <Field label="Tenant" name="tenant" required defaultValue={tenant} />
        </Action>
      ) : (
        <span className="badge">{tenant}</span>
      )}
      <ThemeChoice />
      <button onClick={() => signOut()}>Sign out</button>
    </div>
  );
}

export function Shell(): ReactNode {
  const [path] = usePath();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  const scrolled = useRef(new Map<string, number>());
  useEffect(() => {
    const note = (): void => void scrolled.current.set(shown.current, scrollY);
    addEventListener('scroll', note, { passive: true });
    return () => removeEventListener('scroll', note);
  }, []);
  // As after a real page load, the keyboard starts again at the top. A list is found as it was left.
  useLayoutEffect(() => {
    if (shown.current === path) return;
    const isBackToList = shown.current.startsWith(`${path}/`);
    const top = (isBackToList && scrolled.current.get(path)) || 0;
    scrolled.current.set(path, top);
    shown.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, top);
  }, [path]);
  return (
    <div className="shell">
      <header className="top">
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a className="brand" href="#/">
          <img src={logo} alt="" width={22} height={22} />
          Belay
        </a>
        <Search />
        <Dialogs>
          <Account />
        </Dialogs>
      </header>
      <Navigation />
      <main ref={main} tabIndex={-1}>
        <Dialogs key={path}>
          <Routes />
        </Dialogs>
        <Notices />
      </main>
    </div>
  );
}
