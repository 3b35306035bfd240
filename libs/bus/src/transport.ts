import { setTimeout as sleep } from 'node:timers/promises';
import { applyDecorators, Catch, type RpcExceptionFilter, UseFilters } from '@nestjs/common';
import { type CustomTransportStrategy, EventPattern, Server } from '@nestjs/microservices';
import { lastValueFrom, type Observable, throwError } from 'rxjs';
import type { Consumer } from './bus.ts';
import type { Consumable, Courier } from './courier.ts';
import type { Refusal } from './message.ts';

/** A batch this large means that more is waiting. */
const BACKLOG_BATCH = 1000;

/** Nest would replace the error with a generic one, and the log would not say what failed. */
@Catch()
class KeepError implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

/**
 * Marks a controller's method as the handler of a topic. It takes a batch of messages, and
 * answers with those that it refuses. `restMs` trades delay for larger batches.
 */
export function Consume(topic: Consumable, options: { restMs?: number } = {}): MethodDecorator {
  return applyDecorators(
    EventPattern(topic, options) as MethodDecorator,
    UseFilters(new KeepError()),
  );
}

/** The Nest transport. Unlike Nest's own for Kafka, it hands over whole batches. */
export class BusServer extends Server implements CustomTransportStrategy {
  override readonly propagatesEventHandlerErrors = true;
  private consumers: Consumer[] = [];

  constructor(private readonly courier: Courier) {
    super();
  }

  async listen(done: (error?: unknown) => void): Promise<void> {
    const starts = [...this.getHandlers()].map(([topic, handler]) =>
      this.courier.consume(topic as Consumable, async (batch) => {
        const answer = this.transformToObservable(await handler(batch));
        const refusals = (await lastValueFrom(answer, { defaultValue: [] })) as Refusal[];
        const { restMs } = handler.extras as { restMs?: number };
        if (restMs && batch.length < BACKLOG_BATCH) await sleep(restMs);
        return refusals;
      }),
    );
    await Promise.all(starts).then((consumers) => {
      this.consumers = consumers;
      done();
    }, done);
  }

  async close(): Promise<void> {
    await Promise.all(this.consumers.splice(0).map((consumer) => consumer.stop()));
  }

  on(): never {
    throw new Error('The bus transport has no events.');
  }

  unwrap<Native>(): Native {
    return this.courier as Native;
  }
}
