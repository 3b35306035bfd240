import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '@belay/telemetry';
import type { Consumer, EachBatchHandler } from 'kafkajs';
import pTimeout from 'p-timeout';
import { keepTrying } from '../retry.ts';
import { type Connection, createKafka } from './client.ts';
import { assigner } from './mixed-cluster.ts';

const SESSION_MS = 8000;
/** A message ends the wait at once. Heartbeats go between fetches, so an idle member hears of a rebalance this late. */
const IDLE_FETCH_MS = 2000;
const FETCH_BYTES = 2 * 2 ** 20;
const REBUILD_PAUSE_MS = 500;
/** For a broker that has none of its partitions, kafkajs sleeps as long as a fetch, and nothing cuts that short. */
const DISCONNECT_LIMIT_MS = IDLE_FETCH_MS + 2500;
/** A new broker names no group coordinator until it has made its topic of offsets. */
const TRIES_ON_A_NEW_BROKER = 3;

/** Stays in a consumer group. kafkajs can stop a consumer for good, so each crash builds a new one. */
export class GroupMember {
  private readonly stopping = new AbortController();
  private readonly sockets = new Set<Socket>();
  private consumer: Consumer | undefined;
  private lastSignOfLife = -Infinity;
  private lastEffort = performance.now();

  constructor(
    private readonly connection: Connection,
    readonly group: {
      groupId: string;
      topic: string;
      log: Log;
      countPartitions(): Promise<number>;
      mendTopics(): Promise<void>;
    },
    readonly hooks: { onJoin(consumer: Consumer): void; eachBatch: EachBatchHandler },
  ) {}

  /** Resolves once it has joined. */
  start(): Promise<void> {
    const { topic, log } = this.group;
    const { signal } = this.stopping;
    const doing = `Joining the consumers of ${topic}`;
    return keepTrying({ doing, log, signal, quietFailures: TRIES_ON_A_NEW_BROKER }, async () => {
      this.noteEffort();
      await this.disconnect();
      await this.join().catch(async (error: unknown) => {
        await this.group.mendTopics();
        throw error;
      });
    });
  }

  isHealthy(): boolean {
    return performance.now() - this.lastSignOfLife < 2 * SESSION_MS;
  }

  /** A try that fails counts, since a restart does not help against an outage. Heartbeats do not. */
  noteEffort(): void {
    this.lastEffort = performance.now();
  }

  isStalled(limitMs: number): boolean {
    return performance.now() - this.lastEffort > limitMs;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.disconnect();
  }

  private async join(): Promise<void> {
    const { groupId, topic } = this.group;
    const consumer = createKafka(this.connection, this.sockets).consumer({
      groupId,
      partitionAssigners: [assigner],
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: 15_000,
      heartbeatInterval: 1000,
      maxWaitTimeInMs: IDLE_FETCH_MS,
      maxBytesPerPartition: FETCH_BYTES,
      maxBytes: FETCH_BYTES,
      allowAutoTopicCreation: false,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    this.consumer = consumer;
    const { GROUP_JOIN, FETCH, HEARTBEAT, CRASH } = consumer.events;
    const markAlive = (): void => void (this.lastSignOfLife = performance.now());
    consumer.on(FETCH, markAlive);
    consumer.on(FETCH, () => this.noteEffort());
    consumer.on(HEARTBEAT, markAlive);
    consumer.on(GROUP_JOIN, () => {
      markAlive();
      this.hooks.onJoin(consumer);
    });
    const crash = new Promise<Error>((resolve) =>
      consumer.on(CRASH, ({ payload }) => resolve(payload.error)),
    );

    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    const partitions = await this.group.countPartitions();
    const running = consumer.run({
      autoCommit: false,
      // It merges nothing across partitions unless it may work on all at once, and wakes every worker for each fetch.
      partitionsConsumedConcurrently: partitions,
      eachBatch: this.hooks.eachBatch,
    });
    // `run` resolves even when the consumer crashed while it joined.
    const early = await Promise.race([crash, running]);
    if (early) throw early;
    if (this.stopping.signal.aborted) await consumer.disconnect();
    crash.then((error) => this.rebuild(error)).catch(() => undefined);
  }

  private async rebuild(err: Error): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.lastSignOfLife = -Infinity;
    this.group.log.warn({ err, topic: this.group.topic }, 'a consumer crashed, and is rebuilt');
    await sleep(REBUILD_PAUSE_MS);
    await this.start();
  }

  private async disconnect(): Promise<void> {
    const { consumer } = this;
    this.consumer = undefined;
    if (!consumer) return;
    const leaving = consumer.disconnect();
    // kafkajs would sit out its open fetch. It connects again to leave the group.
    for (const socket of this.sockets) socket.destroy(new Error('The consumer is stopping.'));
    await pTimeout(leaving, { milliseconds: DISCONNECT_LIMIT_MS }).catch(() => undefined);
  }
}
