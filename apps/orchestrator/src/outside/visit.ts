import { disconnectSignal } from '@belay/http';
import { type Caller, Id, jsonOrUndefined, Labels, parseWith, User } from '@belay/messages';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';

/** One HTTP request of an outside agent, apart from its body. */
export interface Visit {
  caller: Caller;
  user: string | undefined;
  labels: Record<string, string> | undefined;
  /** Of the run, if its client gives one. */
  name: string | undefined;
  waitSeconds: number;
  traceparent: string | undefined;
  /** Aborts when its client hangs up. */
  signal: AbortSignal;
}

/** As JSON, or as W3C baggage has them. Undefined if they are neither. */
function labelsIn(text: string): unknown {
  if (text.startsWith('{')) return jsonOrUndefined(text);
  const pairs = text.split(',').map((pair) => /^\s*([^=]*?)\s*=\s*(.*?)\s*$/.exec(pair)?.slice(1));
  try {
    return Object.fromEntries(pairs.map((pair) => (pair as string[]).map(decodeURIComponent)));
  } catch {
    return undefined;
  }
}

const Headers = z.object({
  'Belay-User': User.optional(),
  'Belay-Labels': z
    .string()
    .transform(labelsIn)
    .refine((labels) => labels, 'Give a JSON object, or pairs such as team=support,channel=mail.')
    .pipe(Labels)
    .optional(),
  // Room for the number of a run that takes over.
  'Belay-Run': Id.max(120, 'Use up to 120 characters.').optional(),
  'Belay-Wait': z.coerce.number('Give a number of seconds.').min(0).max(3600).default(240),
});

export function visitOf(caller: Caller, reply: FastifyReply): Visit {
  const { headers } = reply.request;
  const given = Object.keys(Headers.shape).map((name) => [
    name,
    headers[name.toLowerCase()] || undefined,
  ]);
  const own = parseWith(Headers, Object.fromEntries(given));
  return {
    caller,
    user: own['Belay-User'],
    labels: own['Belay-Labels'],
    name: own['Belay-Run'],
    waitSeconds: own['Belay-Wait'],
    traceparent: headers.traceparent?.toString(),
    signal: disconnectSignal(reply),
  };
}
