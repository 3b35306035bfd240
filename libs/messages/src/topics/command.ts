import { z } from 'zod';
import { Id } from '../names.ts';

/** Every command and its replies carry the command's id and the run that gave it. */
export const CommandRef = z.object({ id: Id, runId: Id });
export type CommandRef = z.infer<typeof CommandRef>;

export const Millis = z.number().nonnegative();
