import {
  type Config,
  ConfigError,
  fetchOutside,
  signingSecretsIn,
  type Webhook,
} from '@belay/config';
import type { Notice } from '@belay/messages';
import { checkExpression, fieldsRead, matchesGlob, tryCondition } from '@belay/rules';
import { Webhook as Signature } from 'standardwebhooks';
import { linkTo } from './links.ts';
import { slackMessage } from './slack.ts';

export const TIMEOUT_MS = 15_000;

export interface Failure {
  error: string;
  retryAfterMs?: number;
  isFinal?: boolean;
}

type Endpoint = Webhook & { url: string; signatures: Signature[] };

const EVENT_FIELDS = ['v', 'type', 'timestamp', 'tenant', 'data'];

function checkCondition(when: string): string | undefined {
  const problem = checkExpression(when, 'condition', 'event');
  if (problem) return problem;
  const unknown = fieldsRead(when, 'event', 'event').find((name) => !EVENT_FIELDS.includes(name));
  return unknown && `An event has no "${unknown}", only ${EVENT_FIELDS.join(', ')}.`;
}

/** The header holds seconds or a date. */
function retryAfterMsOf(headers: Headers, now: number): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const ms = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now;
  return ms > 0 ? ms : undefined;
}

function endpointOf(name: string, webhook: Webhook, environment: NodeJS.ProcessEnv): Endpoint {
  const refuse = (field: string, fix: string): never => {
    throw new ConfigError(`webhooks.${name}.${field}: ${fix}`);
  };
  const { urlEnv = '', secretEnv, when } = webhook;
  const problem = when && checkCondition(when);
  if (problem)
    refuse('when', `${problem} Write a CEL condition, such as event.data.status == "failed".`);

  const url = webhook.url ?? environment[urlEnv]?.trim() ?? '';
  if (!/^https?:\/\/[^/@]+(\/|$)/.test(url) || !URL.canParse(url))
    refuse(
      'urlEnv',
      'set the variable that it names to an http or https address, without a password.',
    );

  const secrets = secretEnv
    ? signingSecretsIn(environment[secretEnv], `webhooks.${name}.secretEnv`)
    : [];
  return { ...webhook, url, signatures: secrets.map((secret) => new Signature(secret)) };
}

function eventOf(tenant: string, { type, at, data }: Notice, url?: string): object {
  return { v: 1, type, timestamp: at, tenant, url, data };
}

/** The endpoints of `belay.yaml`: who wants a notice, in what form, and one attempt to deliver it. */
export class Webhooks {
  private readonly endpoints: Map<string, Endpoint>;

  constructor(
    private readonly config: Config,
    environment: NodeJS.ProcessEnv,
    private readonly send: typeof fetch = fetchOutside,
  ) {
    this.endpoints = new Map(
      [...config.webhooks].map(([name, webhook]) => [name, endpointOf(name, webhook, environment)]),
    );
  }

  /** A condition that cannot be evaluated lets the notice through, since silence is the worse fault. */
  bodiesFor(tenant: string, notice: Notice): { webhook: string; body: string }[] {
    const { consoleUrl } = this.config;
    const link = consoleUrl && linkTo(consoleUrl, tenant, notice);
    return [...this.endpoints].flatMap(
      ([webhook, { events, tenants, when, format, includeArguments }]) => {
        const isWanted =
          events.includes(notice.type) &&
          (['breaker.open', 'mcp.quarantined'].includes(notice.type) ||
            tenants.some((pattern) => matchesGlob(pattern, tenant))) &&
          (!when || tryCondition(when, { event: eventOf(tenant, notice) }) !== false);
        if (!isWanted) return [];
        const shown = includeArguments
          ? notice
          : { ...notice, data: { ...notice.data, arguments: undefined } };
        return {
          webhook,
          body: JSON.stringify((format === 'slack' ? slackMessage : eventOf)(tenant, shown, link)),
        };
      },
    );
  }

  /** A failure quotes neither the address, which may be a secret, nor the answer. */
  async post(webhook: string, id: string, body: string, now: number): Promise<Failure | undefined> {
    const endpoint = this.endpoints.get(webhook);
    if (!endpoint) return { error: 'It is no longer in belay.yaml.' };
    const signature = endpoint.signatures.map((one) => one.sign(id, new Date(now), body)).join(' ');
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now / 1000)),
      ...(signature && { 'webhook-signature': signature }),
    };
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const answer = await this.send(endpoint.url, {
        method: 'POST',
        headers,
        body,
        signal,
        redirect: 'manual',
      });
      await answer.body?.cancel();
      if (answer.ok) return undefined;
      return {
        error: `It answered ${answer.status}.`,
        retryAfterMs: retryAfterMsOf(answer.headers, now),
        isFinal: answer.status === 410,
      };
    } catch (error) {
      const { name, cause } = error as Error & { cause?: { code?: string } };
      return { error: `It did not answer (${cause?.code ?? name}).` };
    }
  }
}
