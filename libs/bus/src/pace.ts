/** How a topic that no run waits for trades delay for larger batches. */
export interface Pace {
  /** After a batch that has left nothing waiting. */
  restMs: number;
  /** In its place, after a large batch. */
  busyRestMs?: number;
  /** The most messages in a batch. */
  most: number;
}

const BUSY_FROM = 200;

export const restAfter = (messages: number, { restMs, busyRestMs = restMs }: Pace): number =>
  messages < BUSY_FROM ? restMs : busyRestMs;
