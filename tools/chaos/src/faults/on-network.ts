import type { Relay } from '@belay/servers';
import type { Cluster } from '../stack/installation.ts';
import { costlySilences, type Silence, SILENCE_LIMIT_SECONDS } from '../verdict/bounds.ts';
import { repeatedModelCalls } from '../verdict/judge.ts';
import { secondsSince, sleep, within } from '../waiting.ts';
import type { Scenario } from './scenario.ts';
import { STUCK_MS, type Trial } from './trial.ts';

/** Several times a worker's lease and its grace, and a router's. */
const PARTITION_MS = 40_000;
const TRAFFIC_LIMIT_MS = 30_000;

/** A request begins with its size, its API's key, a version, a number and the client's name. */
const kafka = (apiKey: number, rest = ''): RegExp =>
  new RegExp(`^.{4}\\0${String.fromCharCode(apiKey)}.{8}belay.*${rest}`, 's');

/** Its flags say that more is to come, unlike those of an answer to a ping. */
const MONITORS_ANSWER = new RegExp(`^.{16}${String.fromCharCode(2)}.*topologyVersion`, 's');

/** Each falls silent at the first such bytes, which are lost. */
const CONNECTIONS: Record<string, [relay: string, hook: 'onRequest' | 'onAnswer', bytes: RegExp]> =
  {
    "Kafka's producer": ['kafka', 'onRequest', kafka(0, 'belay\\.runs')],
    "Kafka's acknowledgement": ['kafka', 'onAnswer', /^.{8}\0\0\0.\0.belay\.models/s],
    "Kafka's fetch": ['kafka', 'onRequest', kafka(1, 'belay\\.ledger')],
    "Kafka's coordinator": ['kafka', 'onRequest', kafka(12, 'belay\\.runs')],
    "Kafka's broadcast": ['kafka', 'onRequest', kafka(1, 'wakeups\\.runs')],
    "MongoDB's write of a run": ['mongod', 'onRequest', /insert\0.{4}runs\0/s],
    "MongoDB's write of a call": ['mongod', 'onRequest', /update\0.{4}tool_calls\0/s],
    "MongoDB's query": ['mongod', 'onRequest', /find\0.{4}tool_calls\0/s],
    "MongoDB's monitor": ['mongod', 'onAnswer', MONITORS_ANSWER],
    "a worker's claim": ['gateway', 'onAnswer', /"tool":"issue_refund".*"idempotencyKey"/],
    "a worker's settle": ['gateway', 'onRequest', /^POST \/v1\/tool-calls\/settle/],
    "a customer's start": ['gateway', 'onRequest', /^POST \/v1\/runs[? ]/],
    "a customer's wait": ['gateway', 'onAnswer', /"status":"completed"/],
    "the gateway's start": ['orchestrator', 'onRequest', /^POST \/v1\/runs[? ]/],
    "the gateway's claim": ['tool-runner', 'onAnswer', /"tool":"issue_refund".*"idempotencyKey"/],
  };

async function silenceOne(
  trial: Trial,
  connection: string,
  relay: Relay,
  [, hook, pattern]: (typeof CONNECTIONS)[string],
): Promise<Silence | undefined> {
  let isOpen: (() => boolean) | undefined;
  let at = 0;
  relay[hook] = (bytes, link) => {
    if (isOpen || !pattern.test(bytes.toString('latin1'))) return;
    link.silence();
    [at, isOpen] = [Date.now(), () => relay.links.has(link)];
    trial.note(connection, 'Silence for');
  };
  const isMet = await within(TRAFFIC_LIMIT_MS, () => isOpen !== undefined);
  relay[hook] = undefined;
  if (!isMet) return undefined;
  await within(4000 * SILENCE_LIMIT_SECONDS, () => !isOpen?.());
  const replacedAfterSeconds = secondsSince(at);
  const met = trial.business.customers.runs.filter(({ endedAt = Infinity }) => endedAt > at);
  await within(STUCK_MS, () => met.every(({ endedAt }) => endedAt !== undefined));
  const durations = met.map(({ askedAt, endedAt }) => secondsSince(askedAt, endedAt));
  return { connection, replacedAfterSeconds, slowestRunSeconds: Math.max(0, ...durations) };
}

/** No worker dies in these scenarios. */
function lostResults({ business }: Trial): Record<string, string[]> {
  const count = business.approver.decided.outcome_unknown;
  return { "No live worker's result lost": count === 0 ? [] : [`${count} went to the approver`] };
}

const silences: Silence[] = [];
const unmet: string[] = [];

const silence: Scenario<Cluster> = {
  about: 'one connection of each kind falls silent in turn',
  perSecond: 4,
  runs: 1200,
  isRelayed: true,
  async disturb(trial) {
    for (const [connection, way] of Object.entries(CONNECTIONS)) {
      // With --compact, the gateway forwards nothing.
      const relay = trial.stack.relays.get(way[0]);
      if (!relay) continue;
      await trial.untilCalm();
      const measured = trial.isBusy && (await silenceOne(trial, connection, relay, way));
      if (measured) {
        silences.push(measured);
        trial.recoveries.push({ target: connection, seconds: measured.slowestRunSeconds });
      } else unmet.push(`${connection} met no run. Give more --runs`);
    }
  },
  judge: async (trial, evidence) => ({
    'Each kind of connection fell silent': unmet,
    'A silent connection costs at most 15 s': costlySilences(silences),
    'No model call repeated': repeatedModelCalls(evidence),
    ...lostResults(trial),
  }),
};

const partition: Scenario<Cluster> = {
  about: 'MongoDB, Kafka and tool-runner are cut off in turn, and tool-runner is frozen',
  perSecond: 10,
  runs: 1500,
  isRelayed: true,
  async disturb(trial) {
    const { relays, services } = trial.stack;
    const runners = services.filter(({ group }) => group === 'tool-runner' || group === 'all');
    while (trial.isBusy) {
      for (const name of ['mongod', 'frozen', 'tool-runner', 'kafka']) {
        const relay = relays.get(name);
        await trial.untilCalm();
        if (!trial.isBusy) return;
        if (name === 'frozen') {
          const fault = { signal: 'SIGSTOP', forMs: PARTITION_MS } as const;
          await Promise.all(runners.map((runner) => trial.strike(runner, fault)));
        } else if (relay) {
          trial.note(name, 'Partition from');
          relay.partition();
          await sleep(PARTITION_MS);
          relay.heal();
        } else continue;
        await trial.timeRecovery(relay ? `the partition from ${name}` : 'a frozen tool-runner');
      }
    }
  },
  judge: async (trial) => lostResults(trial),
};

export const ON_NETWORK = { silence, partition };
