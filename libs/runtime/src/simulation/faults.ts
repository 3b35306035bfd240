import type { Life, World } from './world.ts';

/** Chances, for each write, send or message. */
export interface FaultRates {
  crash: number;
  /** The call fails, before or after it has taken effect. */
  error: number;
  duplicate: number;
  /** The bus forgets a message that it had accepted. */
  loss: number;
}

export const NO_FAULTS: FaultRates = { crash: 0, error: 0, duplicate: 0, loss: 0 };

export interface CrashPoint {
  /** Counts writes and sends, from 1. */
  effect: number;
  when: 'before' | 'after';
}

/** Stands between a process and the world, and makes its calls fail. */
export class Faults {
  effects = 0;

  constructor(
    private readonly world: World,
    public rates: FaultRates,
    private readonly crashPoint?: CrashPoint,
  ) {}

  read<Result>(life: Life, call: () => Promise<Result>): Promise<Result> {
    return this.perform(life, call, () => undefined);
  }

  effect<Result>(life: Life, call: () => Promise<Result>): Promise<Result> {
    return this.perform(life, call, () => {
      if (++this.effects === this.crashPoint?.effect) return this.crashPoint.when;
      return this.world.chance(this.rates.crash)
        ? this.world.pick(['before', 'after'] as const)
        : undefined;
    });
  }

  /** A call and its answer are separate steps, so that anything may happen in between. */
  private perform<Result>(
    life: Life,
    call: () => Promise<Result>,
    crashOf: () => CrashPoint['when'] | undefined,
  ): Promise<Result> {
    const { world } = this;
    return new Promise((resolve, reject) => {
      world.soon(life, async () => {
        const crash = crashOf();
        const error = world.chance(this.rates.error) ? world.pick(['before', 'after']) : undefined;
        const result = crash === 'before' || error === 'before' ? undefined : await call();
        if (crash) life.end();
        world.soon(life, () =>
          error ? reject(new Error('A simulated fault.')) : resolve(result as Result),
        );
      });
    });
  }
}
