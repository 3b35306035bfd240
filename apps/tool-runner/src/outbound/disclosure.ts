import { type ServerSettings, withoutSecrets } from '@belay/config';
import { isJsonObject } from '@belay/messages';
import type { Done } from '../residents/resident.ts';

// What a server is told of a run, and what the run is not told of the server.

export function contextFor(
  { sendContext: keys }: Pick<ServerSettings, 'sendContext'>,
  context: Record<string, unknown>,
): Record<string, unknown> | undefined {
  if (typeof keys === 'boolean') return keys ? context : undefined;
  return Object.fromEntries(Object.entries(context).filter(([key]) => keys.includes(key)));
}

/** A server may quote what it was sent: the secrets in `variables`, and the `tokens` of this call. */
export class Scrubber {
  private readonly spellings: string[];

  constructor(
    private readonly variables: string[],
    tokens: (string | undefined)[] = [],
  ) {
    this.spellings = tokens.flatMap((token) => {
      if (!token) return [];
      const inJson = JSON.stringify(token).slice(1, -1);
      return [
        ...new Set([token, encodeURIComponent(token), inJson, inJson.replaceAll('/', '\\/')]),
      ];
    });
  }

  text(text: string): string {
    const rest = this.spellings.reduce((left, one) => left.replaceAll(one, '[secret]'), text);
    return withoutSecrets(rest, this.variables);
  }

  done({ result, error, ...rest }: Done): Done {
    if (error) return { ...rest, error: { ...error, message: this.text(error.message) } };
    return { ...rest, result: this.value(result) };
  }

  value(value: unknown): unknown {
    if (this.variables.length + this.spellings.length === 0) return value;
    // Most answers hold none, which one look at the whole shows.
    const json = JSON.stringify(value) ?? '';
    return this.text(json) === json && !json.includes('\\') ? value : this.within(value);
  }

  private within(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.within(item));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.within(item)]),
    );
  }
}
