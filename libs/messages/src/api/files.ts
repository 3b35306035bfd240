import { z } from 'zod';

export const MEDIA_TYPES = [
  'image/png',
  'image/jpeg',
  'image/gif',
  'image/webp',
  'application/pdf',
] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

export const MEDIA_TYPE_OF_EXTENSION = new Map<string, MediaType>([
  ...MEDIA_TYPES.map((type) => [type.replace(/.*\//, ''), type] as const),
  ['jpg', 'image/jpeg'],
]);

export const FileKind = z.enum(['image', 'pdf']);
export type FileKind = z.infer<typeof FileKind>;

export const kindOfFile = (type: string): FileKind =>
  type === 'application/pdf' ? 'pdf' : 'image';

/** An image or a PDF inside JSON. It comes with `data`, and is stored with an `id` in its place. */
export interface File {
  $file: MediaType;
  name?: string;
  /** In base64. */
  data?: string;
  id?: string;
  bytes?: number;
}

export const FileContent = z.object({
  $file: z.enum(MEDIA_TYPES),
  data: z.string().describe('In base64.'),
});
export type FileContent = z.infer<typeof FileContent>;

/** A stored file that goes to the model with a message. */
export const Attachment = z.object({
  id: z.string(),
  type: z.string(),
  /** The most that a model is taken to count for it. */
  tokens: z.int(),
  /** Of an image that the provider fetches, and Belay does not store. */
  url: z.string().optional(),
  /** llm-router adds these two: its bytes in base64, and whether an earlier run of the thread had it. */
  data: z.string().optional(),
  isOld: z.boolean().optional(),
});
export type Attachment = z.infer<typeof Attachment>;
