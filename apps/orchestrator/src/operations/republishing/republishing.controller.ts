import { Durable } from '@belay/durable';
import { Serves } from '@belay/http';
import {
  BelayError,
  type Republishing,
  type RepublishRequest,
  validationFailed,
} from '@belay/messages';
import { Body, Controller } from '@nestjs/common';
import { Republisher } from './republisher.ts';
import type { Job } from './state.ts';

const isoOf = (time: number): string => new Date(time).toISOString();

function viewOf({ cause, since, startedAt, finishedAt, runs, unreadable }: Job): Republishing {
  const end = finishedAt === undefined ? null : isoOf(finishedAt);
  return {
    cause,
    since: isoOf(since),
    startedAt: isoOf(startedAt),
    finishedAt: end,
    runs,
    unreadable,
  };
}

@Controller()
export class RepublishingController {
  constructor(
    private readonly durable: Durable,
    private readonly republisher: Republisher,
  ) {}

  @Serves('POST /v1/republishing')
  async start(@Body() request: RepublishRequest): Promise<Republishing> {
    const since = Date.parse(request.since);
    if (since > this.durable.clock.now())
      throw validationFailed([
        { path: 'since', message: 'It is in the future. Give a past time.' },
      ]);
    return viewOf(await this.republisher.order(since));
  }

  @Serves('GET /v1/republishing')
  async get(): Promise<Republishing> {
    const job = await this.republisher.latest();
    if (job) return viewOf(job);
    throw new BelayError(
      'not_found',
      'Nothing has been published again. To begin, give "since", or --since in the CLI.',
    );
  }
}
