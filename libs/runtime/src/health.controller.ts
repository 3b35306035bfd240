import { Readiness } from '@belay/http';
import { BelayError } from '@belay/messages';
import { Controller, Get } from '@nestjs/common';

@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('healthz')
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  @Get('readyz')
  async ready(): Promise<{ status: 'ok' }> {
    const failing = await this.readiness.failing();
    if (failing.length > 0)
      throw new BelayError('unavailable', `Waiting for: ${failing.join(', ')}.`);
    return { status: 'ok' };
  }
}
