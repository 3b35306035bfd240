import type { Incoming, Refusal } from '@belay/bus';
import { Config } from '@belay/config';
import { Durable, type Host, JournalStorage, type Recorded } from '@belay/durable';
import type { Bodies } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import {
  type Holds,
  type LedgerEvent,
  type LedgerInput,
  ledgerMachine,
  reviveHolds,
} from './ledger-machine.ts';

/** A tenant has one ledger, so one document decides a whole batch of its holds. */
const LEDGER = 'ledger';
const ENTRIES_IN_A_READ = 200;

@Injectable()
export class Ledger {
  private readonly journal: JournalStorage<Holds, LedgerEvent>;
  private readonly host: Host<Holds, LedgerInput, LedgerEvent>;
  private readonly active = new Set<string>();

  constructor(
    durable: Durable,
    private readonly config: Config,
  ) {
    this.journal = new JournalStorage(durable.store, ledgerMachine, {
      everyVersions: 200,
      revive: reviveHolds,
    });
    this.host = durable.host(ledgerMachine, this.journal);
  }

  onMessages(batch: Incoming<Bodies['ledger']>[]): Promise<Refusal[]> {
    return this.host.consume(
      batch,
      ({ body, traceparent }) => {
        if (body.type === 'hold.close') return { id: LEDGER, input: body };
        const prices = body.call.models.map(
          (model) => this.config.models.get(model)?.price ?? null,
        );
        return { id: LEDGER, input: { ...body, prices, traceparent } };
      },
      (_holds, { tenant }) => this.active.add(tenant),
    );
  }

  async countOpenHolds(tenant: string): Promise<number> {
    return (await this.host.read({ tenant, id: LEDGER }))?.open.size ?? 0;
  }

  /** The tenants whose ledgers this process has served since it was last asked. */
  takeActiveTenants(): string[] {
    const tenants = [...this.active];
    this.active.clear();
    return tenants;
  }

  /** The decisions after a version, a page at a time. */
  async *history(tenant: string, after: number): AsyncGenerator<Recorded<LedgerEvent>[]> {
    for (let version = after; ; version += ENTRIES_IN_A_READ) {
      const entries = await this.journal.history(
        { tenant, id: LEDGER },
        version,
        ENTRIES_IN_A_READ,
      );
      if (entries.length > 0) yield entries;
      if (entries.length < ENTRIES_IN_A_READ) return;
    }
  }
}
