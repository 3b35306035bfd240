import type { HeardText } from './heard-text.ts';

/** One reader's place at a run's live text. */
export class Hearing {
  private resume: (() => void) | undefined;

  constructor(
    readonly text: HeardText,
    /** Has it woken when its turn comes. */
    readonly askForTurn: () => void,
    readonly close: () => void,
  ) {}

  /** Resolves when more has been heard. */
  more(): Promise<void> {
    return new Promise((resume) => (this.resume = resume));
  }

  wake(): void {
    this.resume?.();
  }
}
