import { canonicalJson, KNOWLEDGE_TOOLS, SKILL_TOOLS, type TrialTerms } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import type { PinnedTool } from '../../agents/tools/pinned.ts';
import type { Arguments, CallResult } from '../machine/tools/verdicts.ts';

const READS: string[] = [KNOWLEDGE_TOOLS.recall, KNOWLEDGE_TOOLS.search, SKILL_TOOLS.read];

/** These change nothing, or are bound by the trial themselves. */
const isHarmless = ({ kind, name }: PinnedTool): boolean =>
  kind === 'agent' || kind === 'choice' || kind === 'code' || (!!kind && READS.includes(name));

/** What a trial gives for a call. Undefined if the call is really made. */
export function stubbed(
  { stubs, liveTools }: TrialTerms,
  tool: PinnedTool,
  args: Arguments,
): CallResult | undefined {
  const fits = (wanted: Arguments = {}): boolean =>
    Object.entries(wanted).every(
      ([key, value]) => key in args && canonicalJson(args[key]) === canonicalJson(value),
    );
  if (liveTools.some((pattern) => matchesGlob(pattern, tool.name))) return undefined;
  const stub = stubs.find((one) => one.tool === tool.name && fits(one.arguments));
  if (stub && stub.error === undefined) return { result: stub.result };
  if (!stub && isHarmless(tool)) return undefined;
  if (!stub && tool.kind === 'sleep') return { result: null };
  const message = stub?.error ?? `This is a trial, and no stub of ${tool.name} fits this call.`;
  return { error: { code: 'tool_failed', message } };
}
