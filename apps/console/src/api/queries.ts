import type { Caller, Page, Role } from '@belay/messages';
import { QueryClient, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import type { InfiniteData, UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { type Query, type Refusal, send } from './request.ts';
import { onSessionChange, sessionMark } from './session.ts';

const REFRESH_MS = 5000;
const PAGE_SIZE = 50;

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: 'always',
      retry: (count, error) => count < 1 && [0, 429, 502, 503].includes((error as Refusal).status),
    },
  },
});

let mark = sessionMark();
onSessionChange(() => {
  if (mark !== sessionMark()) queries.clear();
  mark = sessionMark();
});

interface Options {
  /** False for what never changes. */
  everyMs?: number | false;
  isWanted?: boolean;
}

export function useGet<Answer>(
  path: string,
  query: Query = {},
  { everyMs = REFRESH_MS, isWanted }: Options = {},
): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path, query],
    queryFn: ({ signal }) => send<Answer>('GET', path, { query, signal }),
    refetchInterval: everyMs,
    enabled: isWanted,
  });
}

export type Pages<Item> = UseInfiniteQueryResult<InfiniteData<Page<Item>>>;

/** A refresh reads all its pages again, one after another, so that they stay one list. */
export function usePages<Item>(path: string, query: Query = {}, everyMs = REFRESH_MS): Pages<Item> {
  return useInfiniteQuery({
    queryKey: [path, query, 'pages'],
    queryFn: ({ pageParam: after, signal }) =>
      send<Page<Item>>('GET', path, { query: { limit: PAGE_SIZE, ...query, after }, signal }),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    refetchInterval: everyMs,
  });
}

export const itemsOf = <Item>({ data }: Pages<Item>): Item[] =>
  data?.pages.flatMap(({ items }) => items) ?? [];

export const CallerContext = createContext<Caller | undefined>(undefined);

export const useCaller = (): Caller => use(CallerContext) as Caller;

/** Only to hide what would be refused. The API decides. */
export function useMay(...roles: Role[]): boolean {
  return useCaller().roles.some((role) => role === 'admin' || roles.includes(role));
}

/** Whether it may read what is of the whole tenant, such as spend, pauses and workers. */
export function useReadsTenant(): boolean {
  const { agents } = useCaller();
  return useMay('developer', 'approver', 'viewer') && !agents;
}
