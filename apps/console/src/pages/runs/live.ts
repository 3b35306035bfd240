// What is true of an open run now. A list knows it only as of its last change of status.
import type { Run, Usage } from '@belay/messages';
import { useQuery } from '@tanstack/react-query';
import { at, send } from '../../api/request.ts';

const MAX_CHILDREN = 50;

/** A run that waits for its thread has not begun its turn. */
export const stateOfRun = ({ status, waitingFor }: Pick<Run, 'status' | 'waitingFor'>): string =>
  waitingFor.some(({ kind }) => kind === 'thread') ? 'queued' : status;

export interface LiveRun {
  run: Run;
  /** With its open children's, which it is charged only when they end. */
  usage: Usage;
  /** Some children were not read. */
  isPartial: boolean;
}

const childrenOf = ({ waitingFor }: Run): string[] =>
  waitingFor.flatMap(({ kind, runId }) => (kind === 'child' && runId) || []);

function sumOf(usages: Usage[]): Usage {
  const add = (key: keyof Usage): number =>
    usages.reduce((sum, usage) => sum + Number(usage[key] ?? 0), 0);
  const dollars = (key: keyof Usage): string =>
    add(key)
      .toFixed(9)
      .replace(/0{1,7}$/, '');
  return {
    inputTokens: add('inputTokens'),
    outputTokens: add('outputTokens'),
    unpricedTokens: add('unpricedTokens'),
    costUsd: dollars('costUsd'),
    estimatedUsd: dollars('estimatedUsd'),
  };
}

async function readLive(id: string, signal: AbortSignal): Promise<LiveRun> {
  const read = (one: string): Promise<Run> => send('GET', at`/v1/runs/${one}`, { signal });
  const run = await read(id);
  const team = [run];
  let isPartial = false;
  for (let ids = childrenOf(run); ids.length > 0;) {
    const room = Math.max(0, MAX_CHILDREN + 1 - team.length);
    const answers = await Promise.allSettled(ids.slice(0, room).map(read));
    const found = answers.flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
    isPartial ||= found.length < ids.length;
    team.push(...found);
    ids = found.flatMap(childrenOf);
  }
  return { run, usage: sumOf(team.map(({ usage }) => usage)), isPartial };
}

export function useLiveRun(id: string, isWanted: boolean): LiveRun | undefined {
  const { data } = useQuery({
    queryKey: ['live run', id],
    queryFn: ({ signal }) => readLive(id, signal),
    refetchInterval: 5000,
    enabled: isWanted,
  });
  return isWanted ? data : undefined;
}
