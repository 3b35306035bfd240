import { type ChatMessage, type File, validationFailed } from '@belay/messages';

/** What a chat's request asks for, in either protocol. */
export interface ChatRequest {
  threadId: string;
  /** The user's newest. With `replaces`, it takes the place of the one with its id, and of all since. */
  message?: { id: string; text: string; files: File[]; replaces: boolean | 'unlessOpen' };
  /** To confirmations and questions. An undefined answer turns one down. */
  answers: { questionId: string; answer: unknown }[];
}

/** Gives the events that take a client from what it has been sent to a message as it is now. */
export interface Encoder {
  readonly headers: Record<string, string>;
  update(message: ChatMessage): object[];
  end(message: ChatMessage): (object | string)[];
}

/** Gives the bytes of a stored file, in base64. */
export type ReadFile = (id: string) => string;

/** Belay fetches no address that a browser names. */
export function fileAt(path: string, url: unknown, name?: unknown): File {
  const [start, type] = /^data:([\w.+-]+\/[\w.+-]+)(?:;[^,;]*)*;base64,/.exec(String(url)) ?? [];
  if (!start || !type)
    throw validationFailed([{ path, message: 'Give the file itself, as a data URL in base64.' }]);
  return fileOf(path, type, String(url).slice(start.length), name);
}

export function fileOf(path: string, type: string, data: string, name?: unknown): File {
  if (!/^(image\/[\w.+-]+|application\/pdf)$/.test(type))
    throw validationFailed([{ path, message: 'Only images and PDFs can be attached.' }]);
  return { $file: type as File['$file'], data, ...(typeof name === 'string' && { name }) };
}
