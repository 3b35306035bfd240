import {
  type AnswerOf,
  type BodyOf,
  type QueryOf,
  type Route,
  type RouteName,
  ROUTES,
} from '@belay/messages';
import { idOf, type RunRef } from './runs/run-ref.ts';
import type { Request, Transport } from './transport.ts';

type Subject<Name> = Name extends `${string} /v1/runs/:id${string}`
  ? [run: RunRef]
  : Name extends `${string}:id${string}`
    ? [id: string]
    : Name extends `${string}:name${string}`
      ? [name: string]
      : [];

/** A wait or another format needs a method that is written for it. `after` takes any page's `next`. */
type PlainQuery<Name extends RouteName, Query = Omit<QueryOf<Name>, 'wait' | 'format'>> = {
  [Key in keyof Query]?: Key extends 'after' ? Query[Key] | string : Query[Key];
};

type Input<Name extends RouteName> = [BodyOf<Name>] extends [never]
  ? [QueryOf<Name>] extends [never]
    ? []
    : keyof PlainQuery<Name> extends never
      ? []
      : [query?: PlainQuery<Name>]
  : undefined extends BodyOf<Name>
    ? [request?: BodyOf<Name>]
    : [request: BodyOf<Name>];

export type RouteMethods<Table extends Record<string, RouteName>> = {
  -readonly [Method in keyof Table]: (
    ...args: [...Subject<Table[Method]>, ...Input<Table[Method]>]
  ) => Promise<AnswerOf<Table[Method]>>;
};

export class Sender {
  constructor(protected readonly transport: Transport) {}
}

function requestOf(name: RouteName, args: unknown[]): Request {
  const { body, query }: Route = ROUTES[name];
  const [subject, input] = name.includes(':') ? args : [undefined, ...args];
  return {
    subject: name.includes('/runs/:id') ? idOf(subject as RunRef) : (subject as string | undefined),
    ...(body ? { body: input } : query && { query: input as Request['query'] }),
  };
}

/** A base class with a method for each route. It takes the id or the name in the path, and then the body or the query. */
export function withRoutes<const Table extends Record<string, RouteName>>(
  table: Table,
): new (transport: Transport) => Sender & RouteMethods<Table> {
  class WithRoutes extends Sender {
    static {
      for (const [method, name] of Object.entries<RouteName>(table))
        Reflect.set(this.prototype, method, function (this: WithRoutes, ...args: unknown[]) {
          return this.transport.send(name, requestOf(name, args) as never);
        });
    }
  }
  return WithRoutes as never;
}
