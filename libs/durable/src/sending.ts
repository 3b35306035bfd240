/** One send, which the machines of a commit share. */
export class Sending {
  /** Resolves once its messages have reached the bus, and those of the earlier sends that it builds on. */
  readonly done: Promise<void>;
  status: 'open' | 'left' | 'failed' = 'open';

  constructor(sent: (Promise<void> | undefined)[], earlier: Set<Sending>) {
    this.done = Promise.all([...sent, ...[...earlier].map(({ done }) => done)]).then(
      () => void (this.status = 'left'),
      (error: unknown) => {
        this.status = 'failed';
        throw error;
      },
    );
  }
}
