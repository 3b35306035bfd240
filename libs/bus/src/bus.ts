import type { Bodies } from '@belay/messages';

export type Topic = keyof Bodies | 'dead-letters';

export const CHANNELS = ['runs', 'tools', 'viewers', 'deltas'] as const;
export type Channel = (typeof CHANNELS)[number];

export interface BusRecord {
  topic: Topic;
  key: string | null;
  value: string | Buffer | null;
  headers: Record<string, string>;
}

export interface Delivery extends BusRecord {
  /** Where it lies in its topic: the same on every redelivery, and never used again. */
  origin: string;
  /** When it left its topic for a lane. */
  deferredAt?: number;
}

/** A batch counts as handled when this resolves. If it throws, it gets the same batch again. */
export type BatchHandler = (batch: Delivery[]) => Promise<void>;

export interface Consumer {
  stop(): Promise<void>;
}

/** How a topic that no run waits for trades delay for larger batches. */
export interface Pace {
  /** After a batch that has left nothing waiting. */
  restMs: number;
  /** The most messages in a batch. */
  most: number;
}

/** Of the messages that a topic had taken before some time. */
export interface Census {
  /** Those that have expired count too, so it falls only if the broker loses data. */
  count: number;
  /** Whether its service has handled them all. */
  isRead: boolean;
}

export abstract class Bus {
  /** Only a bus that can lose its data apart from the store has it. */
  census?(topics: Topic[], before: number): Promise<Census[]>;

  /** At least once, and in order for each key. */
  abstract send(records: BusRecord[]): Promise<void>;
  /** Replicas that consume a topic share its keys. */
  abstract consume(topic: Topic, handler: BatchHandler, pace?: Pace): Promise<Consumer>;
  /** To every replica that listens now. It may be lost. */
  abstract broadcast(channel: Channel, text: string): void;
  abstract listen(channel: Channel, listener: (text: string) => void): Promise<Consumer>;
  abstract isHealthy(): boolean;
  /** The topics for which this process has not even tried to get messages in so long. */
  abstract stalled(limitMs: number): string[];
  /** How many messages wait on each topic that this process consumes. */
  abstract lag(): Promise<Map<Topic, number>>;
  /** Stop the consumers first. */
  abstract close(): Promise<void>;
}
