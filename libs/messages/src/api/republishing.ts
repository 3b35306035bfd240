import { z } from 'zod';
import { closedObject } from '../parsing.ts';

export const RepublishRequest = closedObject({
  since: z.iso
    .datetime({ offset: true })
    .describe('What runs have done from then on is sent again.'),
});
export type RepublishRequest = z.infer<typeof RepublishRequest>;

export const Republishing = z.object({
  cause: z.enum(['loss', 'operator']).describe('Kafka lost data, or an operator asked.'),
  since: z.string(),
  startedAt: z.string(),
  finishedAt: z.string().nullable(),
  runs: z.int().describe('How many have been sent so far.'),
  unreadable: z.int().describe('Runs that were passed over. The log names them.'),
});
export type Republishing = z.infer<typeof Republishing>;
