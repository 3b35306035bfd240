import { hash as hashOf } from 'node:crypto';
import { type Attachment, type FieldError, type File, isJsonObject } from '@belay/messages';
import type { Blob, Blobs } from '@belay/store';
import { FairQueue } from '@belay/work';
import { FileError } from './file-error.ts';
import { inspect, type Inspected } from './inspect.ts';
import { PdfReader } from './pdf.ts';

export const MAX_FILES = 20;
const MAX_SMALL_CHARACTERS = 500_000;

/** A large file is decoded only when its turn comes, so a tenant's backlog holds no second copy. */
const largeFiles = new FairQueue({ capacity: Infinity, share: 1 });

export interface Content extends Inspected {
  v: 1;
  data: string;
}

export interface Taken {
  /** With a reference for each file, or a sentence for one that was refused. */
  value: unknown;
  files: Attachment[];
  errors: FieldError[];
}

const isFile = (value: unknown): value is Record<string, unknown> =>
  isJsonObject(value) &&
  typeof value.$file === 'string' &&
  /^(image|application)\/[\w.+-]+$/.test(value.$file);

export const hasFiles = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (isFile(value) || Object.values(value).some(hasFiles));

const ID = /^([0-9a-f]{64}):(.+)$/;

/** The run that has stored it. */
export const ownerOfFile = (id: string): string | undefined => ID.exec(id)?.[2];

export function filesIn(value: unknown): File[] {
  if (isFile(value)) return [value as unknown as File];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(filesIn) : [];
}

function decoded(data: unknown): Buffer {
  if (typeof data === 'string' && !/[^\w+/=\s-]/.test(data)) return Buffer.from(data, 'base64');
  throw new FileError('Give its bytes as data, in base64 and with no "data:" before them.');
}

/** Images and PDFs, stored by their hash. Each run owns its copy, which is erased with it. */
export class Files {
  constructor(private readonly blobs: Blobs) {}

  async read(tenant: string, id: string): Promise<Content | undefined> {
    const [, hash, owner] = ID.exec(id) ?? [];
    const [text] =
      hash && owner ? await this.blobs.get([{ tenant, owner, hash: `file-${hash}` }]) : [];
    return text === undefined ? undefined : (JSON.parse(text) as Content);
  }

  /** Checks and stores each file in a value. A reference is believed only as far as the store agrees. */
  async take(
    tenant: string,
    runId: string,
    given: unknown,
    { isAllOrNone = false } = {},
  ): Promise<Taken> {
    const blobs: Blob[] = [];
    const files = new Map<string, Attachment>();
    const errors: FieldError[] = [];
    const pdfs = new PdfReader(tenant);
    let count = 0;
    const walk = async (value: unknown, path: string): Promise<unknown> => {
      if (!hasFiles(value)) return value;
      if (!isFile(value)) {
        const entries: [string, unknown][] = [];
        for (const [key, item] of Object.entries(value as object))
          entries.push([
            key,
            await walk(item, Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`),
          ]);
        return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
      }
      try {
        if (++count > MAX_FILES) throw new FileError(`Give at most ${MAX_FILES} files.`);
        const check = () => this.check(tenant, runId, value, pdfs);
        const isLarge = typeof value.data === 'string' && value.data.length > MAX_SMALL_CHARACTERS;
        const { file, tokens, blob } = await (isLarge ? largeFiles.run(tenant, check) : check());
        if (blob) blobs.push(blob);
        files.set(file.id, { id: file.id, type: file.$file, tokens });
        return file;
      } catch (error) {
        if (!(error instanceof FileError)) throw error;
        if (count <= MAX_FILES + 1)
          errors.push({ path: path.replace(/^\./, ''), message: error.message });
        return `(A file was left out. ${error.message})`;
      }
    };
    const value = await walk(given, '');
    if (!isAllOrNone || errors.length === 0) for (const blob of blobs) await this.blobs.put([blob]);
    return { value, files: [...files.values()], errors };
  }

  private async check(
    tenant: string,
    runId: string,
    { id: knownId, name, data }: Record<string, unknown>,
    pdfs: PdfReader,
  ): Promise<{ file: File & { id: string }; tokens: number; blob?: Blob }> {
    const isReference = data === undefined && typeof knownId === 'string';
    const known = isReference ? await this.read(tenant, knownId) : undefined;
    if (isReference && !known) throw new FileError('No stored file has this id. Give its data.');
    const bytes = decoded(known?.data ?? data);
    const content: Content = known ?? {
      v: 1,
      ...(await inspect(bytes, pdfs)),
      data: bytes.toString('base64'),
    };
    const hash = hashOf('sha256', bytes);
    const id = `${hash}:${runId}`;
    const blob =
      known && id === knownId
        ? undefined
        : { tenant, owner: runId, hash: `file-${hash}`, text: JSON.stringify(content) };
    const named = typeof name === 'string' && { name: name.slice(0, 200) };
    return {
      file: { $file: content.type, ...named, bytes: bytes.length, id },
      tokens: content.tokens,
      blob,
    };
  }
}
