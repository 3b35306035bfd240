import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedBus } from '@belay/bus';
import { Config } from '@belay/config';
import { type DirectCall, SERVICES } from '@belay/messages';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog, type Log } from '@belay/telemetry';
import { startRuntime } from '../runtime.ts';
import { MovableClock } from './movable-clock.ts';
import { type Answer, StandInModels } from './stand-in-models.ts';

/** Short of a model call's lease, so that the router renews it on the way. */
const STEP_MS = 1000;

interface Settings {
  adminKey: string;
  config?: string | object;
  answer: Answer;
}

export interface TestRuntime {
  call: DirectCall;
  now(): number;
  advance(ms: number): Promise<void>;
  crash(downMs: number): Promise<void>;
  stop(): Promise<void>;
}

/** One process's worth of the embedded runtime. */
async function live(
  folder: string,
  clock: MovableClock,
  { adminKey, config: source, answer }: Settings,
) {
  const config = Config.load(source, { isForTest: true });
  const death = new AbortController();
  const real = createLog('belay', process.env.BELAY_LOG_LEVEL ?? 'error');
  const whileAlive = (level: keyof Log) => (fields: object, message: string) =>
    void (death.signal.aborted || real[level](fields, message));
  const log = { info: whileAlive('info'), warn: whileAlive('warn'), error: whileAlive('error') };
  const file = new SqliteFile(join(folder, 'belay.db'), { isDisposable: true });
  const models = new StandInModels(answer, clock);
  const platform = {
    store: new Store(new SqliteStore(file)),
    bus: new EmbeddedBus(file, log),
    config,
    log,
    clock,
    models,
  };
  const runtime = await startRuntime(platform, { services: SERVICES, adminKey, serviceUrls: {} });
  return {
    clock,
    models,
    call: runtime.call,
    /** The file closes first, so that what stopping would save is lost. */
    async kill(): Promise<void> {
      file.abandon();
      death.abort();
      models.crash();
      await runtime.kill();
    },
  };
}

export async function startForTest(settings: Settings): Promise<TestRuntime> {
  const folder = mkdtempSync(join(tmpdir(), 'belay-test-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  let life = await live(folder, new MovableClock(), settings).catch((error: unknown) => {
    remove();
    throw error;
  });
  return {
    call: (...args) => life.call(...args),
    now: () => life.clock.now(),
    async advance(ms) {
      if (!(ms >= 0 && Number.isFinite(ms)))
        throw new RangeError('seconds: give a number of 0 or more.');
      await life.clock.advance(0);
      for (let left = Math.ceil(ms); left > 0;) {
        const step = life.models.isBusy() ? Math.min(left, STEP_MS) : left;
        await life.clock.advance(step);
        left -= step;
      }
    },
    async crash(downMs) {
      // Each reply of a script is then either stored or known to be lost, and so said again.
      life.models.fallSilent();
      await life.clock.advance(0);
      await life.kill();
      life = await live(folder, life.clock.later(downMs), settings);
    },
    stop: () => life.kill().finally(remove),
  };
}
