import 'reflect-metadata';
import { AccessGuard, TenantSettings } from '@belay/access';
import { Backlog, Bus, BusServer, Courier, DeadLetters, Parked } from '@belay/bus';
import { Config, ConfigError } from '@belay/config';
import { type Clock, Durable, systemClock } from '@belay/durable';
import {
  allowOrigins,
  createHttpAdapter,
  DirectCalls,
  limitBodies,
  ProblemFilter,
  Readiness,
  Traffic,
  watchRequests,
} from '@belay/http';
import type { Providers } from '@belay/llm-router';
import { type DirectCall, SERVICES } from '@belay/messages';
import { isStoreFault, Store } from '@belay/store';
import { Log, NO_METRICS, SdkExport, serveMetrics, SlowWork } from '@belay/telemetry';
import { ByteRate, WorkerPool } from '@belay/work';
import { type Abstract, type DynamicModule, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { refuseUnfinishedRestore } from './backup/unfinished-restore.ts';
import { HealthController, Liveness } from './health.controller.ts';
import { modulesOf, type Placement } from './service-modules.ts';
import { watchSends, watchWrites } from './slow-writes.ts';

/** Thousands of callers may connect in the same moment. */
const LISTEN_BACKLOG = 4096;
const STALL_SECONDS = 120;
const DRAIN_SECONDS = 15;
/** For the requests that are open when a replica stops. */
const LINGER_MS = 2000;
const SWEEP_LANES_MS = 1000;
/** For users' costly schemas, rules and searches. */
const COMPUTING = { threads: 2, heapMb: 160 };

export interface Platform {
  store: Store;
  bus: Bus;
  config: Config;
  log: Log;
  clock?: Clock;
  /** In place of the providers of `config`. */
  models?: Providers;
}

export interface Runtime {
  url: string;
  metricsUrl: string | undefined;
  /** For a caller in this process, in place of HTTP. */
  call: DirectCall;
  bus: Bus;
  /** All that it answers, such as `GET /v1/runs/:id`. */
  routes: string[];
  /** Saves the agent files of `config`, as a start does. It needs the orchestrator. */
  saveAgentFiles(config: Config): Promise<void>;
  /** Takes no new work, finishes what it can, and closes the store and the bus. */
  stop(): Promise<void>;
  /** Tidies up once its store has gone, with no wait for work that can no longer be recorded. */
  kill(): Promise<void>;
}

@Module({ controllers: [HealthController] })
class ProcessModule {}

function processModule(
  imports: DynamicModule['imports'],
  shared: [Abstract<unknown> | string, unknown][],
): DynamicModule {
  const providers = shared.map(([provide, useValue]) => ({ provide, useValue }));
  return { module: ProcessModule, global: true, imports, providers, exports: providers };
}

/** Runs some services, or all, as one Nest application. It takes over the platform. */
export async function startRuntime(
  { store, bus, config, log, clock = systemClock, models }: Platform,
  placement: Placement,
): Promise<Runtime> {
  const { host = '127.0.0.1', metricsPort, isReplica } = placement;
  const { stallSeconds = STALL_SECONDS, drainSeconds = DRAIN_SECONDS } = placement;
  const exporter =
    metricsPort === undefined
      ? undefined
      : await serveMetrics(host, metricsPort).catch(async (error: NodeJS.ErrnoException) => {
          await Promise.all([bus.close(), store.close()]);
          throw explained(error, `BELAY_METRICS_PORT: Port ${metricsPort} of ${host}`);
        });
  const metrics = exporter ?? NO_METRICS;
  metrics.gauge('belay_consumer_lag', async () =>
    [...(await bus.lag())].map(([topic, waiting]) => [{ topic }, waiting]),
  );
  const adapter = createHttpAdapter();
  allowOrigins(adapter.getInstance(), config.allowedOrigins);
  const sdk = SdkExport.start(log);
  if (sdk) {
    const { services } = placement;
    const name = services.length === SERVICES.length ? 'belay' : services.join();
    const slow = new SlowWork(sdk, name, config.traces.slowMs);
    watchRequests(adapter.getInstance(), slow);
    watchSends(bus, isReplica ? 'kafka' : 'sqlite', slow);
    watchWrites(store, isReplica ? 'mongodb' : 'sqlite', slow);
  }
  const deadLetters = new DeadLetters(store, () => clock.now());
  const parked = new Parked(store, () => clock.now(), log);
  const backlog = new Backlog(store, clock, log);
  const rate = new ByteRate(() => performance.now());
  const pool = new WorkerPool(COMPUTING);
  const courier = new Courier(bus, store.blobs, log, {
    metrics,
    deadLetters,
    parked,
    backlog,
    rate,
  });
  const send: Courier['send'] = (messages) => courier.send(messages);
  const durable = new Durable({ store, log, metrics, clock, send, parked, pool, rate });
  durable.every(SWEEP_LANES_MS, 'sweeping deferred messages', () => backlog.sweep());
  const guard = new AccessGuard(durable, config);
  limitBodies(
    adapter.getInstance(),
    rate,
    async ({ headers }) => (await guard.identify(headers)).tenant,
  );
  const liveness: Liveness = {
    stalled: () => [...new Set([bus, courier].flatMap((one) => one.stalled(stallSeconds * 1000)))],
  };
  const traffic = new Traffic(adapter.getInstance(), metrics);
  const direct = new DirectCalls(adapter.getInstance());
  const transport = new BusServer(courier);
  const readiness = new Readiness();
  let isConsuming = false;
  readiness.require('the bus', () => isConsuming && bus.isHealthy());
  readiness.require('the store', () => store.isReachable());

  let app: NestFastifyApplication | undefined;
  async function stop(): Promise<void> {
    isConsuming = false;
    traffic.turnAway();
    await Promise.all([transport.close(), isReplica && traffic.untilQuiet(LINGER_MS)]);
    // An application that failed to start throws that failure again here.
    await app?.close().catch(() => undefined);
    direct.cut();
    await durable.stop();
    await bus.close();
    await store.close();
    await Promise.all([exporter?.close(), sdk?.close(), pool.close()]);
  }

  try {
    await refuseUnfinishedRestore(store);
    const root = processModule(await modulesOf(placement), [
      [Store, store],
      [Bus, bus],
      [Config, config],
      [Log, log],
      [Durable, durable],
      ['standInModels', models ?? null],
      ['sdkExport', sdk ?? null],
      ['drainMs', drainSeconds * 1000],
      [DeadLetters, deadLetters],
      [Backlog, backlog],
      [Liveness, liveness],
      [Readiness, readiness],
      [TenantSettings, new TenantSettings(durable)],
    ]);
    const options = { logger: false, abortOnError: false, bodyParser: false } as const;
    const routes: string[] = [];
    adapter
      .getInstance()
      .addHook('onRoute', ({ method, url }) => void routes.push(`${method} ${url}`));
    app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
    app.useGlobalGuards(guard).useGlobalFilters(new ProblemFilter(log, isStoreFault));
    app.connectMicroservice({ strategy: transport });
    await app.init();
    await (placement.port === undefined ? adapter.getInstance().ready() : listen(app, placement));
    await app.startAllMicroservices();
    isConsuming = true;
    const url = placement.port === undefined ? '' : await app.getUrl();
    const kill = (): Promise<void> => {
      direct.cut();
      return durable.stop().then(stop);
    };
    const saveAgentFiles = async (files: Config): Promise<void> => {
      const { OrchestratorModule } = await import('@belay/orchestrator');
      await app?.get(OrchestratorModule).saveAgentFiles(files);
    };
    const metricsUrl = exporter?.url;
    return { url, metricsUrl, call: direct.call, bus, routes, saveAgentFiles, stop, kill };
  } catch (error) {
    await stop();
    throw error;
  }
}

function explained(error: NodeJS.ErrnoException, port: string): Error {
  if (error.syscall !== 'listen') return error;
  return new ConfigError(`${port} cannot be used (${error.code}). Choose another port.`);
}

async function listen(app: NestFastifyApplication, { host, port }: Placement): Promise<void> {
  await app
    .listen({ host, port, backlog: LISTEN_BACKLOG })
    .catch((error: NodeJS.ErrnoException) => {
      throw explained(error, `Port ${port} of ${host}`);
    });
}
