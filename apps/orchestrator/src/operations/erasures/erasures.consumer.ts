import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { Durable, serveAndErase } from '@belay/durable';
import type { Actor, Bodies, Erased, EraseOrder } from '@belay/messages';
import type { Key } from '@belay/store';
import { Controller } from '@nestjs/common';
import { Erasures } from './erasures.ts';
import { Retentions } from './retention.ts';
import { RunRemains } from './run-remains.ts';

@Controller()
export class ErasuresConsumer {
  constructor(
    private readonly durable: Durable,
    private readonly erasures: Erasures,
    private readonly remains: RunRemains,
    private readonly retentions: Retentions,
  ) {}

  @Consume('erasures')
  async onMessages(batch: Incoming<Bodies['erasures']>[]): Promise<Refusal[]> {
    const surveys: (Key & { by: Actor })[] = [];
    const rest: Incoming<Erased | EraseOrder>[] = [];
    for (const { body, ...message } of batch) {
      if (body.type === 'retention.sweep') await this.retentions.sweep({ ...message, body });
      else if (body.type === 'erase' && body.part === 'survey')
        surveys.push({ tenant: message.tenant, id: body.runId, by: body.by });
      else rest.push({ ...message, body });
    }
    await this.erasures.survey(surveys);
    return serveAndErase<Erased>(
      this.durable,
      rest,
      (reports) => this.erasures.onReports(reports),
      (orders) => this.remains.erase(orders),
    );
  }
}
