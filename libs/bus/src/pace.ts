/** How a topic that no run waits for trades delay for larger batches. */
export interface Pace {
  /** After a batch that has left nothing waiting. */
  restMs: number;
  /** The most messages in a batch. */
  most: number;
}
