import { messageOf } from '@belay/messages';
import { exec, type JsonValue } from 'jsonpath-rfc9535';
import parse from 'jsonpath-rfc9535/parser';
import { timed } from './effort.ts';

export interface Selected {
  value: unknown;
  path: (string | number)[];
}

export function checkPath(path: string | undefined): string | undefined {
  try {
    return void (path && parse(path));
  } catch (error) {
    return `${messageOf(error)} Write a JSONPath, such as $.order.id.`;
  }
}

/** The library escapes each name as it would stand between single quotes. */
function unescaped(part: string | number): string | number {
  if (typeof part === 'number' || !part.includes('\\')) return part;
  return JSON.parse(
    `"${part.replace(/\\.|"/gs, (found) => ({ "\\'": "'", '"': '\\"' })[found] ?? found)}"`,
  ) as string;
}

/** By an RFC 9535 path. It throws if it runs out of time. */
export function select(root: unknown, expression: string): Selected[] {
  const found: Selected[] = [];
  timed(root, () =>
    exec(root as JsonValue, expression, (value, path) =>
      found.push({ value, path: path.map(unescaped) }),
    ),
  );
  return found;
}
