import { Config } from '@belay/config';
import { Serves } from '@belay/http';
import {
  BelayError,
  filesOf,
  type ProviderBody,
  type ProviderBodyRequest,
  type TranscriptEntry,
  validationFailed,
} from '@belay/messages';
import { Body, Controller } from '@nestjs/common';
import { fittedTo } from '../chain/attachments.ts';
import { Providers } from './providers.ts';

function withIdsForBytes(entry: TranscriptEntry): TranscriptEntry {
  const files = filesOf(entry).map((file) => ({ ...file, data: `(file ${file.id})` }));
  return files.length > 0 ? { ...entry, ...{ files } } : entry;
}

/** Writes a prompt as a model's provider would get it. It reads no run, and calls no model. */
@Controller()
export class BodiesController {
  constructor(
    private readonly config: Config,
    private readonly providers: Providers,
  ) {}

  @Serves('POST /v1/models/request-body')
  async render(@Body() { model, prompt }: ProviderBodyRequest): Promise<ProviderBody> {
    const settings = this.config.model(model);
    if (!settings)
      throw new BelayError(
        'not_found',
        `model: "${model}" is not in belay.yaml. Name one that is.`,
      );
    const provider = await this.providers.of(model, settings);
    const fitted = fittedTo(settings, { ...prompt, entries: prompt.entries.map(withIdsForBytes) });
    try {
      return { provider: settings.provider, body: provider.bodyOf?.(fitted) ?? null };
    } catch (error) {
      // Only a provider's own answers go unchecked by the schema.
      if (!prompt.entries.some((entry) => 'native' in entry)) throw error;
      const message = "An entry's native is not as its provider wrote it. Leave it out.";
      throw validationFailed([{ path: 'prompt.entries', message }]);
    }
  }
}
