import { BelayError, type ReadSealed } from '@belay/messages';
import type { Blobs } from '@belay/store';
import type { ActiveRun } from '../machine/state.ts';

/** A segment is stored only when a call leaves, so the run's own copy comes first. */
export function sealedReaderOf(blobs: Blobs, { tenant, id, transcript }: ActiveRun): ReadSealed {
  return async (schema, ref) => {
    const text =
      transcript.unsaved.find(({ hash }) => hash === ref.hash)?.text ??
      (await blobs.get([{ tenant, ...ref }]))[0];
    if (text !== undefined) return schema.parse(JSON.parse(text));
    throw new BelayError(
      'not_found',
      `This request held an earlier run of its thread, which was erased. The events of "${id}" show the rest.`,
    );
  };
}
