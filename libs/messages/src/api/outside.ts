import { z } from 'zod';
import { ModelName } from '../names.ts';

// An outside agent speaks a vendor's API. The orchestrator reads all the rest of these bodies.

export const VendorRequest = z
  .looseObject({ model: ModelName.describe('A saved agent, or else a model of belay.yaml.') })
  .describe("As the vendor's API has it.");
export type VendorRequest = z.infer<typeof VendorRequest>;

export const VendorAnswer = z.looseObject({}).describe("As the vendor's API has it.");

export const VendorError = z.object({
  type: z.literal('error').optional(),
  error: z.object({
    type: z.string(),
    code: z.string().describe("Belay's."),
    message: z.string(),
    param: z.string().nullish(),
  }),
});
export type VendorError = z.infer<typeof VendorError>;

export type Vendor = 'openai' | 'anthropic';

/** Whose API a path belongs to, if not Belay's. */
export const vendorOf = (path: string): Vendor | undefined =>
  /^\/(openai|anthropic)(?:\/|$)/.exec(path)?.[1] as Vendor | undefined;
