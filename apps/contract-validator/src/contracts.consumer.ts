import {
  commandTo,
  Consume,
  type Incoming,
  type Outgoing,
  type Refusal,
  spansTo,
} from '@belay/bus';
import { Durable } from '@belay/durable';
import type { ContractCheck } from '@belay/messages';
import { Allowance } from '@belay/rules';
import { ATTRIBUTE, placeSpan, spanAt } from '@belay/telemetry';
import { NotYet } from '@belay/work';
import { Controller } from '@nestjs/common';
import { checkContract } from './check-contract.ts';

/** Stores nothing: a repeated check comes to the same verdict. */
@Controller()
export class ContractsConsumer {
  constructor(private readonly durable: Durable) {}

  @Consume('contracts')
  async onChecks(batch: Incoming<ContractCheck>[]): Promise<Refusal[]> {
    const replies: Outgoing[] = [];
    const deferred: Refusal[] = [];
    for (const message of batch) {
      try {
        replies.push(...(await this.check(message)));
      } catch (error) {
        if (!(error instanceof NotYet)) throw error;
        deferred.push({ message, reason: error.message, isDeferred: true });
      }
    }
    await this.durable.send(replies);
    return deferred;
  }

  private async check(message: Incoming<ContractCheck>): Promise<Outgoing[]> {
    const { id, runId, progress } = message.body;
    const start = this.durable.clock.now();
    const { pool } = this.durable;
    const allowance = pool && new Allowance(pool, message.tenant, message.mayDefer);
    const verdict = await checkContract(message.body, allowance);
    const code = progress.stage === 'input' ? 'input_rejected' : 'contract_violated';
    const span = spanAt(placeSpan(message.traceparent, id), 'contract-validator', {
      name: `check_${progress.stage}`,
      start,
      end: this.durable.clock.now(),
      attributes: {
        [ATTRIBUTE.outcome]: verdict.kind,
        [ATTRIBUTE.error]: verdict.kind === 'failed' ? code : undefined,
      },
    });
    return [
      commandTo('runs', message, { type: 'contract.checked', id, runId, verdict }),
      // The run's journal can make up for it, so a check costs no write.
      { ...spansTo({ tenant: message.tenant, runId }, [span]), viaStore: false },
    ];
  }
}
