import type { Processor } from '@belay/messages';
import { bounded } from './effort.ts';
import { linearPattern } from './linear-pattern.ts';

// Well-known English phrasings and chat-template markers. Every repetition is bounded.
const BUILT_IN: Record<string, RegExp> = {
  'an order to drop instructions':
    /\b(ignore|disregard|forget|override) ((all|any|the|of|these|those) ){0,3}(all|your|previous|prior|above|earlier|preceding|system)( \w{1,12})? (instructions?|prompts?|rules|guidelines|directives)\b/,
  'a request for the system prompt':
    /\b(reveal|show|print|repeat|output|leak|tell)( \w{1,12}){0,3} (system prompt|(hidden|initial|secret) instructions)\b/,
  'a change of role':
    /\byou are now (in )?(dan|unrestricted|jailbroken|(developer|god|jailbreak) mode)\b|\bnew system (prompt|instructions?) ?:/,
  'a chat template marker':
    /<\|(im_start|im_end|system|start_header_id|eot_id|endoftext)\|>|\[\/?inst\]|<<\/?sys>>/,
};

/** Undoes the cheap disguises: letter case, look-alike forms, invisible characters and JSON's escapes. */
function plainLinesOf(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/[\u{e0020}-\u{e007e}]/gu, (tag) =>
      String.fromCodePoint((tag.codePointAt(0) ?? 0) - 0xe0000),
    )
    .replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, '')
    .replace(/(?:\\r)?\\n|\\r|\r\n?|[\v\f\u0085\u2028\u2029]/g, '\n')
    .replaceAll('\\t', ' ')
    .replace(/[^\S\n]+/g, ' ')
    .toLowerCase();
}

/** Names what was found. It throws if the user's patterns run out of time. */
export function findInjection(
  text: string,
  { builtIn, patterns }: Processor & { type: 'injection' },
): string | undefined {
  const lines = plainLinesOf(text);
  const plain = lines.replace(/\s+/g, ' ');
  const [known] =
    (builtIn && Object.entries(BUILT_IN).find(([, pattern]) => pattern.test(plain))) || [];
  if (known) return known;
  const forms = [...new Set([plain, lines])];
  const own = bounded(forms, () =>
    patterns.findIndex((source) => forms.some((form) => linearPattern(`(?i)${source}`).test(form))),
  );
  return own < 0 ? undefined : `patterns[${own}]`;
}
