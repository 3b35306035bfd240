import { hash } from 'node:crypto';
import { z } from 'zod';

// Exports are kept for years, so a change here needs a new version beside this one.

const signed = { at: z.string(), publicKey: z.string(), signature: z.string() };
const span = { after: z.int(), seq: z.int(), hash: z.string() };

/** Vouches for the records after `after`, up to `seq`. */
const Checkpoint = z.strictObject({ kind: z.literal('checkpoint'), ...span, ...signed });
export type Checkpoint = z.infer<typeof Checkpoint>;

export const ExportLine = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('header'),
    v: z.literal(1, 'This build reads version 1 alone. Upgrade it.'),
    tenant: z.string(),
    after: z.int(),
    hash: z.string(),
  }),
  z.strictObject({
    kind: z.literal('record'),
    seq: z.int(),
    digest: z.string(),
    // Both are gone once it is erased. The content is JSON text, since its very bytes are hashed.
    salt: z.string().optional(),
    content: z.string().optional(),
  }),
  Checkpoint,
  /** Vouches for where the export starts and ends. */
  z.strictObject({ kind: z.literal('end'), ...span, ...signed }),
]);
export type ExportLine = z.infer<typeof ExportLine>;

const sha256 = (...lines: (string | number)[]): string => hash('sha256', lines.join('\n'));

export const firstHashOf = (tenant: string): string => sha256('belay audit 1', tenant);

/** The salt goes with the content, so that erased content cannot be guessed from its digest. */
export const saltedDigest = (salt: string, content: string): string => sha256(salt, content);

export const nextHash = (previous: string, seq: number, digest: string): string =>
  sha256(previous, seq, digest);
