import { z } from 'zod';
import { JsonObject } from '../parsing.ts';
import { CommandRef } from './command.ts';

export const ContractCheck = CommandRef.extend({
  type: z.literal('contract.check'),
  text: z.string(),
  schema: JsonObject,
});
export type ContractCheck = z.infer<typeof ContractCheck>;

export const ContractVerdict = z.discriminatedUnion('passed', [
  z.object({
    passed: z.literal(true),
    value: z.unknown(),
    stripped: z.array(z.enum(['think', 'fence'])),
  }),
  z.object({
    passed: z.literal(false),
    errors: z.array(z.object({ path: z.string(), message: z.string() })),
  }),
]);
export type ContractVerdict = z.infer<typeof ContractVerdict>;

export const ContractChecked = CommandRef.extend({
  type: z.literal('contract.checked'),
  verdict: ContractVerdict,
});
export type ContractChecked = z.infer<typeof ContractChecked>;
