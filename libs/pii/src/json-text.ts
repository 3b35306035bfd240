import { kindListedBy, type ListedKind } from './labels.ts';

// Reads JSON that is still text, and may be cut off or lie among prose. What each function says of a
// place depends only on the text up to it, so a text that grows is masked alike at every length.

export interface Span {
  start: number;
  end: number;
}

export const looksLikeJson = (text: string): boolean =>
  /^\s*(\{\s*"|\[\s*([-\d"[{]|true|false|null))/.test(text);

/** The lists and objects whose keys name a kind, in order. One that is never closed runs to the end. */
function listsIn(text: string): (Span & { kind: ListedKind })[] {
  const lists = [];
  const opening = /(?:phone|tel|mobile|fax|ssn|security)[\w -]{0,12}(?=\\{0,8}" ?:\s{0,64}[[{])/gi;
  const bracket = /[[\]{}]/g;
  while (opening.test(text)) {
    const start = opening.lastIndex;
    const kind = kindListedBy(text.slice(Math.max(0, start - 48), start));
    if (!kind) continue;
    let depth = 0;
    let end = text.length;
    bracket.lastIndex = start;
    for (let match; end === text.length && (match = bracket.exec(text));) {
      depth += '[{'.includes(match[0]) ? 1 : -1;
      if (depth === 0) end = match.index;
    }
    lists.push({ kind, start, end });
    opening.lastIndex = end;
  }
  return lists;
}

/** Tells which kind a key names for a place. The text is read when the first place is asked for. */
export function listedKinds(text: string): (index: number) => ListedKind | undefined {
  let lists: ReturnType<typeof listsIn> | undefined;
  let next = 0;
  return (index) => {
    lists ??= listsIn(text);
    if (index < (lists[next - 1]?.end ?? 0)) next = 0;
    while (index >= (lists[next]?.end ?? Infinity)) next++;
    const list = lists[next];
    return list && index >= list.start ? list.kind : undefined;
  };
}

/** Gives the JSON number that a span lies in, if there is one. Spans must be asked for in order. */
export function bareNumbers(text: string): (span: Span) => Span | undefined {
  const open: string[] = [];
  let at = 0;
  let isInString = false;
  let last = '';

  function isValueAt(index: number): boolean {
    for (; at < index; at++) {
      const character = text.charAt(at);
      // No JSON string holds a line break, so a stray quote in prose misleads for one line at most.
      if (character === '\n') isInString = false;
      else if (character === '"') isInString = open.length > 0 && !isInString;
      else if (isInString) at += Number(character === '\\');
      else if (character === '{' || character === '[') open.push(character);
      else if (character === '}' || character === ']') open.pop();
      if (character > ' ') last = character;
    }
    return !isInString && ['{:', '[[', '[,'].includes(`${open.at(-1)}${last}`);
  }

  return (span) => {
    const start = span.start - Number(text[span.start - 1] === '-');
    const [number = ''] = /^-?\d+(\.\d+)?(e[+-]?\d+)?/i.exec(text.slice(start, start + 64)) ?? [];
    const end = start + number.length;
    return end >= span.end && isValueAt(start) ? { start, end } : undefined;
  };
}
