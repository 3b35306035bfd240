import { type ContractVerdict, messageOf, parseJson } from '@belay/messages';
import { validateAgainst } from '@belay/rules';

const FENCE = '```';

type Wrapper = 'think' | 'fence';

function withoutThinking(text: string): string | undefined {
  const [, tag] = /^<(think|thinking)>/.exec(text) ?? [];
  const end = tag ? text.indexOf(`</${tag}>`) : -1;
  return end < 0 ? undefined : text.slice(end + `</${tag}>`.length);
}

/** From the first fence to the last, so two blocks do not parse and neither is guessed at. */
function insideFence(text: string): string | undefined {
  const [start, end] = [text.indexOf(FENCE), text.lastIndexOf(FENCE)];
  return start === end
    ? undefined
    : text.slice(start, end).replace(/^`+(json\w*)?|(?<!`)`+$/gi, '');
}

const UNWRAP: [Wrapper, (text: string) => string | undefined][] = [
  ['think', withoutThinking],
  ['fence', insideFence],
];

/** Unwraps only while the text does not parse, since valid JSON may hold a fence in a string. */
function readAnswer(answer: string): { value: unknown; stripped: Wrapper[] } {
  const stripped: Wrapper[] = [];
  let text = answer.trim();
  for (const [wrapper, unwrap] of UNWRAP) {
    try {
      return { value: parseJson(text), stripped };
    } catch {
      const inner = unwrap(text);
      if (inner === undefined) continue;
      text = inner.trim();
      stripped.push(wrapper);
    }
  }
  return { value: parseJson(text), stripped };
}

export async function checkOutput(
  text: string,
  schema: Record<string, unknown>,
): Promise<ContractVerdict> {
  let answer;
  try {
    answer = readAnswer(text);
  } catch (error) {
    return { passed: false, errors: [{ path: '', message: messageOf(error) }] };
  }
  const errors = await validateAgainst(schema, answer.value);
  return errors.length > 0 ? { passed: false, errors } : { passed: true, ...answer };
}
