import type { Files } from '@belay/files';
import { filesOf, type TranscriptEntry } from '@belay/messages';
import { FairQueue } from '@belay/work';
import { LRUCache } from 'lru-cache';
import type { Prompt } from '../providers/provider.ts';
import { withFewerOldFiles } from './attachments.ts';

/** Twice what OpenAI and Anthropic take in one request. */
export const MAX_FILES_MB = 64;

/** Weighs a prompt's files before it has room, and loads them once it has. */
export class PromptFiles {
  private readonly sizes = new LRUCache<string, number>({ max: 10_000 });
  private readonly weighing = new FairQueue({ capacity: 2, share: 1 });

  constructor(private readonly files: Files) {}

  /** Without as many files of earlier runs as must go. Undefined if it is too large even so. */
  async weighed(
    tenant: string,
    prompt: Prompt,
  ): Promise<{ prompt: Prompt; bytes: number } | undefined> {
    let bytes = 0;
    for (const { id, url } of prompt.entries.flatMap(filesOf))
      bytes += url ? 0 : await this.sizeOf(tenant, id);
    if (bytes <= MAX_FILES_MB * 2 ** 20) return { prompt, bytes };
    const lighter = withFewerOldFiles(prompt);
    return lighter && this.weighed(tenant, lighter);
  }

  async loaded(tenant: string, prompt: Prompt): Promise<Prompt> {
    const entries = prompt.entries.map((entry) => this.withBytes(tenant, entry));
    return { ...prompt, entries: await Promise.all(entries) };
  }

  private async withBytes(tenant: string, entry: TranscriptEntry): Promise<TranscriptEntry> {
    if (!('files' in entry) || !entry.files) return entry;
    const found = entry.files.map(async (file) => {
      if (file.url) return [file];
      const content = await this.files.read(tenant, file.id);
      return content ? [{ ...file, data: content.data }] : [];
    });
    return { ...entry, files: (await Promise.all(found)).flat() };
  }

  private async sizeOf(tenant: string, id: string): Promise<number> {
    const key = `${tenant} ${id}`;
    const read = async (): Promise<number> => (await this.files.read(tenant, id))?.data.length ?? 0;
    const size = this.sizes.get(key) ?? (await this.weighing.run(tenant, read));
    this.sizes.set(key, size);
    return size;
  }
}
