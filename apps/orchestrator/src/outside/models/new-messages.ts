import { type Files, TOKENS_OF_AN_IMAGE } from '@belay/files';
import { type Attachment, BelayError, type TranscriptEntry } from '@belay/messages';
import type { Allowance } from '@belay/rules';
import { digest } from '@belay/store';
import { releasedCallsOf } from '../../core/machine/client/client-calls.ts';
import type {
  Client,
  ClientMessage,
  ClientRequest,
} from '../../core/machine/client/client-state.ts';
import { digestOfMessage } from '../../core/machine/client/digests.ts';
import type { ActiveRun } from '../../core/machine/state.ts';
import type { Ask, Fields, GivenFile, Said } from '../apis/api.ts';
import { ifAny, refuse } from '../apis/reading.ts';
import { maskedWithin } from './masking.ts';

export type Digested = Said & ClientMessage;

export function digested(said: Said): Digested {
  const files = said.files?.map((file) => ('url' in file ? file.url : file.data));
  return { ...said, digest: digestOfMessage(said.entry, files) };
}

/** Tools and settings are entries of their own, so a change of the one does not store the other again. */
export function headOf({ instructions, tools, settings: client, outputSchema }: Ask): Said[] {
  const ofTools: Said[] = tools.length > 0 ? [{ entry: { role: 'system', text: '', tools } }] : [];
  return [
    ...instructions,
    ...ofTools,
    { entry: { role: 'system', text: '', tools: [], outputSchema, client } },
  ];
}

async function stored(files: Files, run: ActiveRun, file: GivenFile): Promise<Attachment> {
  if ('url' in file)
    return { id: digest(file.url), type: 'image/*', tokens: TOKENS_OF_AN_IMAGE, url: file.url };
  // Its bytes decide its type.
  const taken = await files.take(run.tenant, run.id, { $file: 'image/png', data: file.data });
  return taken.files[0] ?? refuse(file.path, taken.errors[0]?.message ?? '');
}

/** Any other field of a part may hold words, which nothing would mask. */
const plainMark = (mark: Fields | undefined): Fields | undefined =>
  mark && ifAny({ cache_control: mark.cache_control, detail: mark.detail });

/** Stores the files of the messages that the run has not had, and masks them. */
export async function readyFor(
  run: ActiveRun,
  given: Digested[],
  { files, allowance }: { files: Files; allowance: Allowance | undefined },
): Promise<{ messages: ClientMessage[] } & Pick<ClientRequest, 'vault' | 'sent'>> {
  const { known, agent } = run.client as Client;
  const fresh = new Map<string, TranscriptEntry>();
  for (const { digest, entry, files: own } of given) {
    if (known.has(digest) || fresh.has(digest)) continue;
    const attached: Attachment[] = [];
    for (const file of own ?? []) attached.push(await stored(files, run, file));
    fresh.set(digest, own ? ({ ...entry, files: attached } as TranscriptEntry) : entry);
  }
  const messagesOf = (markOf = (mark?: Fields) => mark): ClientMessage[] =>
    given.map(({ digest, entry, mark }) => ({
      digest,
      entry: fresh.get(digest) ?? entry,
      mark: markOf(mark),
    }));
  if (!agent.pii) return { messages: messagesOf() };

  // The run masks the results that it has waited for, as it does a worker's.
  const awaited = releasedCallsOf(run).map(
    ({ ref }) => given.findLast(({ entry }) => entry.role === 'tool' && entry.ref === ref)?.digest,
  );
  const open = [...fresh].filter(([digest]) => !awaited.includes(digest));
  // A vector must be the same for the same text, and a placeholder is not.
  const embeds = given.some(({ entry }) => entry.role === 'system' && entry.client?.embeds);
  const settings =
    embeds && agent.pii.mode === 'placeholder'
      ? { ...agent.pii, mode: 'mask' as const }
      : agent.pii;
  const entries = open.map(([, entry]) => entry);
  const masked = await maskedWithin(
    allowance,
    settings,
    run.head.salt,
    run.vault.toJSON(),
    entries,
  );
  if (!masked)
    throw new BelayError(
      'too_large',
      'These messages take too long to search for personal data. Send less at once.',
    );
  open.forEach(([digest], i) => fresh.set(digest, masked.entries[i] as TranscriptEntry));
  return { messages: messagesOf(plainMark), vault: masked.vault, sent: masked.sent };
}
