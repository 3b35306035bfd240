import type { z } from 'zod';
import type { ServiceName } from '../../services.ts';
import type { Role } from '../access.ts';

export type TextType = 'text/event-stream' | 'text/csv' | 'application/x-ndjson' | 'text/html';

export interface Route {
  service: ServiceName;
  /** Generated clients name their methods by it. */
  id: string;
  summary: string;
  /** Who may call it. `operator` is BELAY_ADMIN_KEY, which has the role admin too. */
  roles: readonly (Role | 'operator')[];
  /** Whether it serves a key that is held to some agents. It must then show no other's data. */
  servesHeldKeys?: boolean;
  /** Whether it serves an end user. It must then show only what is theirs. */
  servesUsers?: boolean;
  /** Its credential is one call's token, and no role reaches it. */
  takesCallToken?: boolean;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Of the body. Without one, `/docs` fills in every optional key, such as a budget of 0 tokens. */
  example?: object;
  headers?: readonly (
    `Belay-${'User' | 'Labels' | 'Run' | 'Wait'}` | 'traceparent' | 'Last-Event-ID'
  )[];
  answer: z.ZodType;
  /** It answers with this in place of JSON. */
  only?: TextType;
  /** It answers with this on request. */
  also?: TextType;
  /** Answers 201 when it makes something new. */
  creates?: boolean;
  /** When it answers 204. */
  isEmptyIf?: string;
  /** No quota refuses it, since that could lose the result of an effect. */
  isUnmetered?: boolean;
}

type Schemas = 'query' | 'body' | 'answer';

/** Keeps the type of each entry, by which its handler and the SDK are checked. */
export function routesOf<Entries extends Record<string, Omit<Route, 'service'>>>(
  service: ServiceName,
  entries: Entries,
): {
  [Name in keyof Entries]: Omit<Route, Schemas> &
    Pick<Entries[Name], keyof Entries[Name] & Schemas>;
} {
  const routes = Object.entries(entries).map(([name, route]) => [name, { ...route, service }]);
  return Object.fromEntries(routes);
}
