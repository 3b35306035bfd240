import { z } from 'zod';

export const DeadLetter = z.object({
  id: z.string(),
  topic: z.string().describe('Without the prefix.'),
  key: z.string().nullable(),
  origin: z.string().describe('Where it lay: topic, partition, offset and time.'),
  reason: z.string(),
  at: z.string(),
  bytes: z.int(),
  preview: z.string().describe('The first 1,000 bytes of its value.'),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

export const WholeDeadLetter = DeadLetter.extend({ base64: z.string().describe('Its value.') });
export type WholeDeadLetter = z.infer<typeof WholeDeadLetter>;
