import { Bus, DeadLetters } from '@belay/bus';
import { Durable } from '@belay/durable';
import { idOf, Serves } from '@belay/http';
import type { DeadLetter, ListQuery, Page, WholeDeadLetter } from '@belay/messages';
import { Controller, Param, Query } from '@nestjs/common';

const EXPIRE_EVERY_MS = 600_000;

@Controller()
export class DeadLettersController {
  constructor(
    private readonly letters: DeadLetters,
    private readonly bus: Bus,
    durable: Durable,
  ) {
    durable.every(EXPIRE_EVERY_MS, 'expiring dead letters', () => letters.expire());
  }

  @Serves('GET /v1/dead-letters')
  list(@Query() query: ListQuery): Promise<Page<DeadLetter>> {
    return this.letters.list(query);
  }

  @Serves('GET /v1/dead-letters/:id')
  get(@Param('id', idOf('dead letter')) id: string): Promise<WholeDeadLetter> {
    return this.letters.get(id);
  }

  @Serves('POST /v1/dead-letters/:id/replay')
  replay(@Param('id', idOf('dead letter')) id: string): Promise<DeadLetter> {
    return this.letters.replay(id, (records) => this.bus.send(records));
  }

  @Serves('DELETE /v1/dead-letters/:id')
  discard(@Param('id', idOf('dead letter')) id: string): Promise<DeadLetter> {
    return this.letters.discard(id);
  }
}
