import type { TranscriptEntry } from '@belay/messages';
import { readCallId } from '../ids.ts';
import type { Fields, GivenFile, Said } from './api.ts';

export type Piece = { mark?: Fields } & ({ text: string } | { file: GivenFile });

type Answer = TranscriptEntry & { role: 'assistant' };

const textOf = (pieces: Piece[], between: string): string =>
  pieces.flatMap((piece) => ('text' in piece ? piece.text : [])).join(between);

const lastMarkOf = (pieces: Piece[]): Fields | undefined =>
  pieces.findLast(({ mark }) => mark?.cache_control)?.mark;

/** Gathers a request's messages in Belay's own form. */
export class Conversation {
  readonly instructions: Said[] = [];
  readonly history: Said[] = [];

  /** With `hasBegun`, earlier messages come from a reply that the request names. */
  constructor(private readonly hasBegun = false) {}

  instruct(pieces: Piece[]): void {
    for (const piece of pieces)
      if ('text' in piece && piece.text.trim())
        this.instructions.push({
          entry: { role: 'system', text: piece.text, tools: [] },
          mark: piece.mark,
        });
  }

  system(pieces: Piece[]): void {
    if (this.history.length === 0 && !this.hasBegun) return this.instruct(pieces);
    this.history.push({ entry: { role: 'user', text: textOf(pieces, '\n'), isSystem: true } });
  }

  user(pieces: Piece[], extra?: Fields): void {
    (pieces.length > 0 ? pieces : [{ text: '' }]).forEach((piece: Piece, i) => {
      const text = 'text' in piece ? piece.text : '';
      const entry = {
        role: 'user',
        text,
        ...(i > 0 ? { isPart: true as const } : { extra }),
      } as const;
      this.history.push({
        entry,
        mark: piece.mark,
        files: 'file' in piece ? [piece.file] : undefined,
      });
    });
  }

  /** Begins an answer. */
  assistant(extra?: Fields): void {
    this.history.push({ entry: { role: 'assistant', text: '', calls: [], extra } });
  }

  say(pieces: Piece[]): void {
    this.answer(lastMarkOf(pieces)).text += textOf(pieces, '');
  }

  think(block: Fields): void {
    (this.answer().thoughts ??= []).push(block);
  }

  call(id: string, tool: string, args: string, mark?: Fields): void {
    this.answer(mark).calls.push({ ref: readCallId(id).ref, tool, arguments: args });
  }

  result(id: string, pieces: Piece[], isError = false, mark = lastMarkOf(pieces)): void {
    const { ref, runId } = readCallId(id);
    const files = pieces.flatMap((piece) => ('file' in piece ? piece.file : []));
    const entry = { role: 'tool', ref, text: textOf(pieces, '\n'), isError } as const;
    this.history.push({ entry, mark, runId, files: files.length > 0 ? files : undefined });
  }

  /** The answer that is open, or else a new one. */
  private answer(mark?: Fields): Answer {
    if (this.history.at(-1)?.entry.role !== 'assistant') this.assistant();
    const last = this.history.at(-1) as Said;
    if (mark?.cache_control) last.mark = { cache_control: mark.cache_control };
    return last.entry as Answer;
  }
}
