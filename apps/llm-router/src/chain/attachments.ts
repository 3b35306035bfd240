import { type ModelSettings, VENDORS } from '@belay/config';
import { type Attachment, type FileKind, filesOf, kindOfFile } from '@belay/messages';
import type { Prompt } from '../providers/provider.ts';

function acceptedBy(model: ModelSettings): FileKind[] {
  if (model.accepts) return model.accepts;
  if (model.provider === 'scripted') return ['image', 'pdf'];
  return model.provider === 'module' ? [] : (VENDORS[model.provider].accepts ?? []);
}

/** A kind of file in this run that the model cannot take. */
export function unacceptedBy(model: ModelSettings, { entries }: Prompt): FileKind | undefined {
  return entries
    .flatMap(filesOf)
    .flatMap(({ type, isOld }) => (isOld ? [] : kindOfFile(type)))
    .find((kind) => !acceptedBy(model).includes(kind));
}

const LEFT_OUT = '(The files of this message are no longer attached.)';

/** Without the files of the older half of the earlier runs' messages that have any. Undefined if none has. */
export function withFewerOldFiles(prompt: Prompt): Prompt | undefined {
  const holders = prompt.entries.filter((entry) => filesOf(entry).some(({ isOld }) => isOld));
  if (holders.length === 0 || prompt.isWhole) return undefined;
  const oldest = new Set(holders.slice(0, Math.ceil(holders.length / 2)));
  const entries = prompt.entries.map((entry) => {
    if (!oldest.has(entry)) return entry;
    const files = filesOf(entry).filter(({ isOld }) => !isOld);
    return files.length > 0
      ? { ...entry, files }
      : { ...entry, files, text: `${entry.text}\n${LEFT_OUT}` };
  });
  return { ...prompt, entries };
}

/** A file of an earlier run must not shut a model out of the thread for good. */
export function fittedTo(model: ModelSettings, prompt: Prompt): Prompt {
  const isTaken = ({ type }: Attachment): boolean => acceptedBy(model).includes(kindOfFile(type));
  const entries = prompt.entries.map((entry) =>
    filesOf(entry).every(isTaken) ? entry : { ...entry, files: filesOf(entry).filter(isTaken) },
  );
  return { ...prompt, entries };
}
