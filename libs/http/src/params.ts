import { BelayError, Id, parseWith } from '@belay/messages';
import type { PipeTransform } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { z } from 'zod';

/** For a part of a request that no entry of `ROUTES` describes. */
export function parsed(schema: z.ZodType): PipeTransform {
  return {
    transform(value: unknown): unknown {
      if (value === undefined && !schema.safeParse(value).success)
        throw new BelayError('malformed_request', 'Send a JSON body.');
      return parseWith(schema, value);
    },
  };
}

/** For `@Param`. Nothing has a malformed id, so the store is not asked. */
export function idOf(thing: string): PipeTransform<string, string> {
  return {
    transform(id: string): string {
      if (Id.safeParse(id).success) return id;
      throw new BelayError('not_found', `There is no such ${thing}. Check its id.`);
    },
  };
}

/** Aborts when the caller hangs up before it has its answer. */
export function disconnectSignal({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once('close', () => raw.writableEnded || controller.abort());
  return controller.signal;
}
