import { Backlog } from '@belay/bus';
import { Durable } from '@belay/durable';
import { idOf, Serves } from '@belay/http';
import type { ListQuery, Page, ParkedRecord } from '@belay/messages';
import { Controller, Param, Query } from '@nestjs/common';

@Controller()
export class ParkedController {
  constructor(
    private readonly durable: Durable,
    backlog: Backlog,
  ) {
    const { metrics, parked } = durable;
    metrics.gauge('belay_parked_records', async () =>
      (await parked.counts()).map(([kind, records]) => [{ kind }, records]),
    );
    metrics.gauge('belay_deferred_messages', async () =>
      (await backlog.counts()).map(({ tenant, value, rows }) => {
        const [topic = '', lane = ''] = value.split(' ');
        return [{ tenant, topic, lane }, rows];
      }),
    );
  }

  @Serves('GET /v1/parked')
  list(@Query() query: ListQuery): Promise<Page<ParkedRecord>> {
    return this.durable.parked.list(query);
  }

  @Serves('POST /v1/parked/:id/retry')
  retry(@Param('id', idOf('parked record')) id: string): Promise<ParkedRecord> {
    return this.durable.parked.retry(id);
  }
}
