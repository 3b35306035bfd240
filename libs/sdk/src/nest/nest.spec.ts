import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Injectable, Module, Scope } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { z } from 'zod';
import { Belay, defineAgent, ToolError } from '../index.ts';
import { BelayModule, ToolMethod, toolsOf } from './index.ts';

const input = z.object({ amount: z.number() });
const script = [
  { when: '"error"', text: 'Not paid.' },
  { when: 'paid', text: 'Paid.' },
  { when: 'too much', calls: [{ tool: 'refund', arguments: { amount: 901 } }] },
  { calls: [{ tool: 'refund', arguments: { amount: 25 } }] },
];
const config = { models: { m: { provider: 'scripted', script } } };

@Injectable()
class Bank {
  log = [];
  beforePaying = async () => undefined;
  onModuleDestroy() {
    this.log.push('closed');
  }
}

@Injectable()
class Payments {
  constructor(private readonly bank: Bank) {}

  @ToolMethod({ name: 'refund', input })
  async pay({ amount }, { user }) {
    if (amount > 900) throw new ToolError('Too much.');
    await this.bank.beforePaying();
    this.bank.log.push(`${amount} to ${user}`);
    return 'paid';
  }

  unmarked() {}
}

@Injectable()
class Helpdesk {
  constructor(readonly belay: Belay) {}
}

const agent = defineAgent({ name: 'support', models: ['m'], tools: toolsOf(Payments) });

let data, apps;
beforeEach(() => void ([data, apps] = [mkdtempSync(join(tmpdir(), 'belay-nest-')), []]));
afterEach(async () => {
  for (const app of apps) await app.close();
  rmSync(data, { recursive: true });
});

async function start(belayModule, providers = [Bank, Payments]) {
  @Module({ providers: [Helpdesk, ...providers] })
  class Shop {}
  @Module({ imports: [belayModule, Shop] })
  class App {}
  const options = { logger: false, abortOnError: false };
  const app = await NestFactory.createApplicationContext(App, options);
  apps.push(app);
  return { app, belay: app.get(Helpdesk).belay };
}

it('saves its agents, and serves marked methods with what they inject', async () => {
  const alias = { provide: 'alias', useExisting: Payments };
  const { app, belay } = await start(BelayModule.forRoot({ data, config, agents: [agent] }), [
    Bank,
    Payments,
    alias,
    { provide: 'nothing', useValue: null },
  ]);
  expect(belay.tools.names()).toEqual(['refund']);
  expect((await belay.run('support', 'Refund.', { user: 'ana' })).output).toBe('Paid.');
  expect((await belay.run(agent, 'Refund too much.')).output).toBe('Not paid.');
  expect(app.get(Bank).log).toEqual(['25 to ana']);
});

it('takes its options from another module', async () => {
  @Module({ providers: [{ provide: 'folder', useValue: data }], exports: ['folder'] })
  class Settings {}
  const { belay } = await start(
    BelayModule.forRootAsync({
      imports: [Settings],
      inject: ['folder'],
      useFactory: async (folder) => ({ data: folder, config, agents: [agent] }),
    }),
  );
  expect((await belay.run('support', 'Refund.')).output).toBe('Paid.');
});

it('finishes a running call before other providers close, and the next start ends the run', async () => {
  const { app, belay } = await start(BelayModule.forRoot({ data, config }));
  const [bank, began, mayPay] = [app.get(Bank), Promise.withResolvers(), Promise.withResolvers()];
  bank.beforePaying = () => (began.resolve(), mayPay.promise);
  const run = await belay.start(agent, 'Refund.', { user: 'ana' });
  await began.promise;
  const closed = apps.pop().close();
  await belay.get(run.id);
  mayPay.resolve();
  await closed;
  expect(bank.log).toEqual(['25 to ana', 'closed']);

  const next = await start(BelayModule.forRoot({ data, config }));
  expect([(await next.belay.result(run)).output, next.app.get(Bank).log]).toEqual(['Paid.', []]);
});

it('lets go of a request that waits for a run when it stops', async () => {
  const { belay } = await start(BelayModule.forRoot({ data, config }), []);
  const asked = Promise.withResolvers();
  const onEvent = ({ type }) => void (type === 'tool.requested' && asked.resolve());
  const outcome = belay.run(agent, 'Refund.', { onEvent }).catch(({ message }) => message);
  await asked.promise;
  await apps.pop().close();
  expect(await outcome).toContain('closed');
});

it('saves and serves nothing with serve: false', async () => {
  const { belay } = await start(
    BelayModule.forRoot({ data, config, agents: [agent], serve: false }),
  );
  expect(belay.tools.names()).toEqual([]);
  await expect(belay.start('support', 'Refund.')).rejects.toMatchObject({ code: 'not_found' });
});

it("names a tool after its method, and finds a base class's", () => {
  class More extends Payments {
    @ToolMethod({ input, idempotent: true })
    quote() {}
  }
  expect(toolsOf(More)).toMatchObject([{ name: 'refund' }, { name: 'quote', idempotent: true }]);
  expect(toolsOf(Payments)).toHaveLength(1);
});

it('refuses what it could not serve', async () => {
  const perRequest = { provide: Bank, useClass: Bank, scope: Scope.REQUEST };
  const twin = { provide: 'twin', useClass: Payments };
  const starting = (providers) => start(BelayModule.forRoot({ data, config }), providers);
  await expect(starting([perRequest, Payments])).rejects.toThrow(/Payments.*default scope/);
  await expect(starting([Bank, Payments, twin])).rejects.toThrow('Two are named "refund"');
  expect(() => toolsOf(Bank)).toThrow(/Bank.*@ToolMethod/);
  expect(() => ToolMethod({ input })(Bank, 'pay')).toThrow(/pay.*static/);
});
