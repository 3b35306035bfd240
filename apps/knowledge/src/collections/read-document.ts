import { FileError, PdfReader } from '@belay/files';
import { validationFailed } from '@belay/messages';
import type { DocumentRequest } from '@belay/messages';
import { type Job, WorkerPool } from '@belay/work';
import type { Chunk } from '../corpora/catalog.ts';
import { CHUNKS_MODULE, chunksOfSource, type Source } from './chunks.ts';

const MAX_PAGES = 2000;
/** Up to here, chunking costs less than handing it to a thread. */
const MAX_INLINE_CHARACTERS = 50_000;
const MAX_CHUNKING_MS = 30_000;

const pool = new WorkerPool({ threads: 2, heapMb: 160 });

async function chunked(tenant: string, source: Source, size: number): Promise<Chunk[] | undefined> {
  const texts = source.pages ?? [source.markdown ?? source.text ?? ''];
  if (texts.reduce((sum, { length }) => sum + length, 0) <= MAX_INLINE_CHARACTERS)
    return chunksOfSource(source, size);
  const job: Job = { module: CHUNKS_MODULE, name: chunksOfSource.name, args: [source, size] };
  return (await pool.run<Chunk[]>(tenant, job, { limitMs: () => MAX_CHUNKING_MS }))?.value;
}

export async function chunksOf(
  tenant: string,
  { text, markdown, pdf }: DocumentRequest,
  size: number,
): Promise<Chunk[]> {
  const path = pdf !== undefined ? 'pdf' : markdown !== undefined ? 'markdown' : 'text';
  const refusal = (message: string): Error => validationFailed([{ path, message }]);
  const pages = await (
    pdf === undefined
      ? undefined
      : new PdfReader(tenant).read(Buffer.from(pdf, 'base64'), MAX_PAGES)
  )?.catch((error: unknown) => {
    throw error instanceof FileError ? refusal(error.message) : error;
  });
  const chunks = await chunked(tenant, { pages, markdown, text }, size);
  if (!chunks) throw refusal('It takes too much time or memory to read. Split it.');
  if (chunks.length > 0) return chunks;
  throw refusal(pages ? 'It holds no text. Put a scan through OCR first.' : 'It is empty.');
}
