import { TenantSettings } from '@belay/access';
import { Approvals, Deliveries, Webhooks } from '@belay/approval-service';
import {
  BudgetEvents,
  Budgets,
  Ledger,
  LedgerConsumer,
  IdleCounters,
  SpendProjection,
  SpendReport,
  UserErasures,
} from '@belay/budget-ledger';
import { Backlog, Parked, type Bus, Courier } from '@belay/bus';
import { type Config, PriceList } from '@belay/config';
import { ContractsConsumer } from '@belay/contract-validator';
import { Durable } from '@belay/durable';
import { SettingsWriter } from '@belay/gateway';
import { Breakers, Chain, LiveText, ModelCalls, ModelQueues } from '@belay/llm-router';
import {
  Agents,
  BatchDriver,
  Batches,
  BatchRows,
  BatchRuns,
  FailedRuns,
  Families,
  Resumes,
  RunIndex,
  RunQuota,
  Runs,
  RunsConsumer,
  StartTurns,
  StoredInputs,
  TaskIntake,
  ScheduleDriver,
  Schedules,
  Threads,
  Waits,
} from '@belay/orchestrator';
import { Store } from '@belay/store';
import {
  BodyRounds,
  Catalogs,
  Claims,
  CodeRuns,
  HttpTools,
  LaterResults,
  McpServers,
  ResidentWorker,
  type Sandbox,
  Skills,
  ToolCalls,
} from '@belay/tool-runner';
import {
  AuditConsumer,
  AuditExport,
  AuditTrail,
  Blocks,
  Contents,
  Traces,
  TracesConsumer,
} from '@belay/trace-collector';
import { type Faults, isPassing, SimulatedFault } from './faults.ts';
import { faultyStore } from './faulty-store.ts';
import type { Network } from './network.ts';
import { type Connections, connectionsOf, sandboxOf, signer, strictLog } from './surroundings.ts';
import { type Sabotage, tamperWith } from './tampering.ts';
import type { WatchedStore } from './watched-store.ts';
import { Life, type World } from './world.ts';

const RESTART_MS = 1000;
/** How long a caller waits for an answer. */
const PATIENCE_MS = 5000;
const SWEEP_EVERY_MS = 2000;

export interface Ground extends Connections {
  world: World;
  faults: Faults;
  network: Network;
  store: WatchedStore;
  config: Config;
  sabotage?: Sabotage;
  segmentBytes?: number;
}

interface Process extends Ground {
  durable: Durable;
  courier: Courier;
  settings: TenantSettings;
  sandbox: Sandbox;
}

/** The real services, wired as their Nest modules wire them. A new machine joins here. */
const BOOT = {
  gateway: ({ durable, config }: Process) => new SettingsWriter(durable, config),
  orchestrator({ durable, courier, config, settings, segmentBytes }: Process) {
    const agents = new Agents(durable, config, settings);
    const runs = new Runs(durable, agents, settings);
    if (segmentBytes) runs.firstEvents.segmentBytes = segmentBytes;
    const index = new RunIndex(durable, config);
    const failed = new FailedRuns(durable);
    const quota = new RunQuota(durable, config, index, runs);
    const turns = new StartTurns(durable, runs);
    const consumer = new RunsConsumer(
      runs,
      index,
      failed,
      new TaskIntake(runs, quota, turns),
      turns,
    );
    void courier.consume('listings', (batch) => consumer.onListings(batch));
    void courier.consume('tasks', (batch) => consumer.onTasks(batch));
    void courier.consume('runs', (batch) => consumer.onReplies(batch));
    const threads = new Threads(durable, runs, index);
    void courier.consume('threads', (batch) => threads.onCommands(batch));
    const driver = new ScheduleDriver(durable, settings, runs, threads, quota);
    void courier.consume('schedules', (batch) => driver.onDue(batch));
    const schedules = new Schedules(durable, driver, agents, runs);
    const families = new Families(durable, runs);
    const resumes = new Resumes(durable, runs, failed, agents, families);
    const [batchRows, inputs] = [new BatchRows(durable, settings), new StoredInputs(durable)];
    const batchRuns = new BatchRuns(resumes, agents, runs, failed, families, inputs);
    const batchDriver = new BatchDriver(batchRows, batchRuns, quota, turns);
    void courier.consume('batches', (batch) => batchDriver.onDue(batch));
    const batches = new Batches(batchRows, inputs, batchDriver, agents, runs);
    return { agents, runs, threads, index, resumes, schedules, batches, waits: new Waits(runs) };
  },
  ledger({ durable, courier, config }: Process) {
    const idleCounters = new IdleCounters(durable);
    const ledger = new Ledger(durable, config, new PriceList(config, () => null), idleCounters);
    // Every idle counter moves to its row, which a few runs would otherwise never reach.
    ledger.hotCounters = 0;
    const events = new BudgetEvents(durable);
    const projection = new SpendProjection(durable, ledger);
    const erasures = new UserErasures(durable, ledger, idleCounters, projection, events);
    const consumer = new LedgerConsumer(ledger, events, erasures);
    void courier.consume('ledger', (batch) => consumer.onMessages(batch));
    const spend = new SpendReport(ledger, projection);
    return {
      durable,
      ledger,
      spend,
      events,
      budgets: new Budgets(durable, config, ledger, idleCounters),
    };
  },
  router({ durable, courier, config, providers, settings }: Process) {
    const breakers = new Breakers(durable);
    const chain = new Chain(
      durable,
      config,
      providers,
      breakers,
      new ModelQueues(durable, breakers),
      settings,
    );
    // Nobody watches a run here, so no text is broadcast.
    const calls = new ModelCalls(durable, chain, new LiveText(durable, {} as Bus));
    void courier.consume('models', (batch) => calls.onCommands(batch));
  },
  validator({ durable, courier }: Process) {
    const contracts = new ContractsConsumer(durable);
    void courier.consume('contracts', (batch) => contracts.onChecks(batch));
  },
  approvals({ durable, courier, config, settings, receiver }: Process) {
    const approvals = new Approvals(durable, settings);
    const deliveries = new Deliveries(durable, new Webhooks(config, {}, receiver));
    void courier.consume('notices', (batch) => deliveries.onNotices(batch));
    void courier.consume('approvals', (batch) => approvals.onCommands(batch));
    return approvals;
  },
  tools({ durable, courier, config, settings, sandbox, api, world }: Process) {
    const calls = new ToolCalls(durable, config, settings);
    if (config.httpTools.size > 0) {
      const catalogs = new Catalogs(durable, config);
      const http = new HttpTools(durable, config, catalogs, api);
      const mcp = new McpServers(durable, config, catalogs);
      new ResidentWorker(durable, calls, mcp, http, new Skills(config)).onModuleInit();
      http.onModuleInit().catch(world.fail);
    }
    void courier.consume('tools', (batch) => calls.onCommands(batch));
    const code = new CodeRuns(durable, sandbox);
    void courier.consume('code', (batch) => code.onCommands(batch));
    return {
      calls,
      claims: new Claims(durable, calls),
      rounds: new BodyRounds(durable, calls),
      later: new LaterResults(calls),
    };
  },
  traces({ durable, courier }: Process) {
    const traces = new Traces(durable.store);
    const blocks = new Blocks(durable, signer);
    const contents = new Contents(durable);
    const trail = new AuditTrail(durable, blocks, contents);
    const spans = new TracesConsumer(durable, traces, trail);
    void courier.consume('traces', (batch) => spans.onSpans(batch));
    const records = new AuditConsumer(durable, trail);
    void courier.consume('audit', (batch) => records.onRecords(batch));
    return { traces, audit: new AuditExport(durable, blocks, contents, signer) };
  },
};

type Name = keyof typeof BOOT;
type Service<Of extends Name> = ReturnType<(typeof BOOT)[Of]>;

/** Replicas of every service, each started again when it crashes. */
export class Fleet {
  private replicas: { name: Name; life: Life; service: unknown }[] = [];
  private restarting = 0;

  constructor(
    private readonly ground: Ground,
    replicas: number,
  ) {
    for (const name of Object.keys(BOOT) as Name[])
      for (let i = 0; i < replicas; i++) this.boot(name);
  }

  /** Whether no process is down or frozen. */
  get isWhole(): boolean {
    const { now } = this.ground.world;
    return this.restarting === 0 && this.replicas.every(({ life }) => life.frozenUntil < now);
  }

  /** A REST request to any replica, sent again until it gets an answer. A refusal is thrown. */
  async call<Of extends Name, Result>(
    name: Of,
    request: (service: Service<Of>) => Promise<Result>,
  ): Promise<Result> {
    const { world, faults } = this.ground;
    for (; ; await world.sleep(500)) {
      const replica = world.pick(this.replicas.filter((one) => one.name === name));
      if (!replica) continue;
      try {
        const result = await this.ask(replica.life, () => request(replica.service as Service<Of>));
        if (!faults.strikes('lostReply')) return result;
      } catch (error) {
        if (!isPassing(error)) throw error;
      }
    }
  }

  /** A frozen process still serves the request when it wakes, though its caller has given up. */
  private ask<Result>(life: Life, request: () => Promise<Result>): Promise<Result> {
    const { world } = this.ground;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new SimulatedFault());
      const undo = [life.onEnd(giveUp), world.after(world.outside, PATIENCE_MS, giveUp)];
      world.soon(life, () => {
        void request()
          .then(resolve, reject)
          .finally(() => undo.forEach((step) => step()));
      });
    });
  }

  private boot(name: Name): void {
    const { world, faults, network, sabotage } = this.ground;
    const life = new Life();
    life.skew = faults.drawSkew();
    const log = strictLog(world);
    const store = new Store(faultyStore(this.ground.store, faults, life));
    const clock = world.clockOf(life);
    const parked = new Parked(store, () => clock.now(), log);
    const backlog = new Backlog(store, clock, log);
    const courier = new Courier(network.busOf(life), store.blobs, log, { parked, backlog });
    const durable = new Durable({
      store,
      log,
      clock,
      parked,
      send: (messages) => courier.send(messages),
      sweepEveryMs: SWEEP_EVERY_MS,
    });
    durable.every(SWEEP_EVERY_MS, 'sweeping deferred messages', () => backlog.sweep());
    if (sabotage) tamperWith(durable, sabotage);
    const process: Process = {
      ...this.ground,
      ...connectionsOf(world, life, this.ground),
      durable,
      courier,
      settings: new TenantSettings(durable),
      sandbox: sandboxOf(world, life),
    };
    this.replicas.push({ name, life, service: BOOT[name](process) });
    life.onEnd(() => {
      this.replicas = this.replicas.filter((replica) => replica.life !== life);
      this.restarting++;
      world.after(world.outside, RESTART_MS, () => {
        this.restarting--;
        this.boot(name);
      });
    });
  }
}
