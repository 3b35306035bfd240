import { signingSecretsIn } from '@belay/config';
import { boundTextOf } from '@belay/messages';
import { digest } from '@belay/store';
import { Webhook } from 'standardwebhooks';

export interface Outbound {
  method: string;
  url: URL;
  headers: Headers;
  body?: string;
}

/** Adds the headers of Standard Webhooks, once all others are set. */
export type Sign = (request: Outbound) => void;

/** It throws at once if the variable, which `field` names, holds no secret. */
export function signerOf(variable: string | undefined, field: string): Sign {
  if (!variable) return () => undefined;
  const keys = signingSecretsIn(process.env[variable], field).map((one) => new Webhook(one));
  return ({ method, url, headers, body = '' }) => {
    // The receiver compares it with its own clock, which no test moves.
    const now = Date.now();
    const id = `msg_${digest(boundTextOf(method, url, headers))}`;
    headers.set('webhook-id', id);
    headers.set('webhook-timestamp', String(Math.floor(now / 1000)));
    headers.set(
      'webhook-signature',
      keys.map((key) => key.sign(id, new Date(now), body)).join(' '),
    );
  };
}
