import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { signIn, signOutReason } from '../api/session.ts';
import logo from '../logo.svg';
import { Button, Check, Field, type Filled, Form } from '../ui/forms.tsx';
import { Fault } from '../ui/states.tsx';
import { leaveForIssuer, requireAccepted } from './oidc.ts';

async function enterWithKey({ text, word }: Filled): Promise<void> {
  const key = word('key') ?? '';
  if (!/^[!-~]+$/.test(key))
    throw new Error('Key: It has a space or a letter that no key has. Copy it again.');
  await requireAccepted(key);
  signIn(key, Boolean(text('isKept')));
}

export function Doorway({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorway">
      <div className="card stack">
        <img src={logo} alt="" width={36} height={36} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function SignIn({ error }: { error: Error | null }): ReactNode {
  const { data } = useGet<{ issuers: string[] }>('/sign-in', {}, { everyMs: false });
  const reason = signOutReason();
  return (
    <Doorway title="Sign in to Belay">
      <Fault error={error ?? (reason ? new Error(reason) : undefined)} />
      {data?.issuers.map((label, i) => (
        <Button key={i} label={`Continue with ${label}`} act={() => leaveForIssuer(i)} />
      ))}
      <Form submit="Sign in" isHarmless act={enterWithKey}>
        <Field
          label="Key"
          name="key"
          type="password"
          required
          hint="From your admin, or as belay dev printed it."
        />
        <Check label="Stay signed in on this device" name="isKept" />
      </Form>
    </Doorway>
  );
}
