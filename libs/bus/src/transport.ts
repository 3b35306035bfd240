import { applyDecorators, Catch, type RpcExceptionFilter, UseFilters } from '@nestjs/common';
import { type CustomTransportStrategy, EventPattern, Server } from '@nestjs/microservices';
import { lastValueFrom, type Observable, throwError } from 'rxjs';
import type { Consumer, Pace } from './bus.ts';
import type { Courier } from './courier.ts';
import type { Consumable } from './envelopes.ts';
import type { Refusal } from './message.ts';

/** Nest would replace the error with a generic one, and the log would not say what failed. */
@Catch()
class KeepError implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

/**
 * Marks a controller's method as the handler of a topic. It takes a batch of messages, and
 * answers with those that it refuses.
 */
export function Consume(topic: Consumable, pace?: Pace): MethodDecorator {
  return applyDecorators(
    EventPattern(topic, { pace }) as MethodDecorator,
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
      this.courier.consume(
        topic as Consumable,
        async (batch) => {
          const answer = this.transformToObservable(await handler(batch));
          return (await lastValueFrom(answer, { defaultValue: [] })) as Refusal[];
        },
        (handler.extras as { pace?: Pace }).pace,
      ),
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
