// Never run. `tsc` fails if a marked mistake compiles.
import { z } from 'zod';
import type { ToolContext } from '../src/index.ts';
import { BelayModule, ToolMethod } from '../src/nest/index.ts';

const input = z.object({ amount: z.number(), note: z.string().default('') });

export class Payments {
  @ToolMethod({ input })
  async exact(_input: { amount: number; note: string }, _context: ToolContext) {}

  @ToolMethod({ input })
  less(_input: { amount: number }) {}

  // @ts-expect-error The amount is a number.
  @ToolMethod({ input })
  wrong(_input: { amount: string }) {}

  // @ts-expect-error The schema gives no currency.
  @ToolMethod({ input })
  more(_input: { amount: number; note: string; currency: string }) {}

  // @ts-expect-error The second parameter is the context.
  @ToolMethod({ input })
  second(_input: { amount: number }, _user: string) {}

  // @ts-expect-error A field is no method.
  @ToolMethod({ input })
  field = 1;
}

// @ts-expect-error An agent is not given by name.
BelayModule.forRootAsync({ useFactory: async () => ({ agents: ['support'] }) });
