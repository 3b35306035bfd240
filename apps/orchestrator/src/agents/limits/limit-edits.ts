import type { AgentDefinition, FieldError } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { toolNamesOf } from '../tools/tool-names.ts';
import {
  type Count,
  countOfLimit,
  countOfOnce,
  type KeptCounts,
  nameOfCount,
  ownerOf,
  withoutSpaces,
} from './counts.ts';

// Limits have no ids, so this works out which earlier limit each one is an edit of. An edit of its
// tools goes on with the count. Any other would begin at nothing, and is a fault unless it is meant.

const HOW = "To let it count from nothing, raise the agent's limitsRevision.";

export interface Counted {
  definition: AgentDefinition;
  kept?: KeptCounts;
}

/** A limit, or a tool's `oncePer`. */
interface Cap {
  path: string;
  tool: string;
  /** What it counts, by the paths of the fields that say so. */
  measure: Record<string, string>;
  own: Count;
  count: Count;
}

interface Version {
  caps: Cap[];
  tools: string[];
  revision: number;
}

function versionOf({ definition, kept }: Counted): Version {
  const owner = ownerOf(definition);
  const ofLimits = definition.limits.map((limit, i) => {
    const own = countOfLimit(owner, limit);
    const [sum = '', per = '', period = '', timeZone = ''] = own.slice(3);
    const measure = { owner, sum, per, period, timeZone };
    return { path: `limits[${i}]`, tool: limit.tool, measure, own };
  });
  const ofTools = definition.tools.flatMap(({ name: tool, oncePer }, i) => {
    const measure = { owner, oncePer: withoutSpaces(oncePer) };
    return oncePer ? { path: `tools[${i}]`, tool, measure, own: countOfOnce(owner, tool) } : [];
  });
  return {
    caps: [...ofLimits, ...ofTools].map((cap) => ({
      ...cap,
      count: kept?.[nameOfCount(cap.own)] ?? cap.own,
    })),
    tools: toolNamesOf(definition),
    revision: definition.limitsRevision ?? 0,
  };
}

const areTwins = (a: Cap, b: Cap): boolean => nameOfCount(a.own) === nameOfCount(b.own);

const changedField = (a: Cap, b: Cap): string | undefined =>
  Object.keys(a.measure).find((field) => a.measure[field] !== b.measure[field]);

const watches = ({ tool }: Cap, names: string[]): boolean =>
  names.some((name) => matchesGlob(tool, name));

/** Of two twins, such as one that asks and one that denies, either may have gone. */
function goneFrom(before: Version, next: Version): Cap[] {
  const twinsIn = ({ caps }: Version, cap: Cap): number =>
    caps.filter((other) => areTwins(cap, other)).length;
  return before.caps.filter((cap) => twinsIn(next, cap) < twinsIn(before, cap));
}

function overlap(old: Cap, cap: Cap, tools: string[]): boolean {
  return [old.tool, cap.tool, ...tools].some(
    (name) => watches(old, [name]) && watches(cap, [name]),
  );
}

interface Finding {
  count?: Count;
  fault?: FieldError;
  /** Whether it takes over the count of a limit with other tools. */
  isEdit?: boolean;
}

function faultOfChange(old: Cap, cap: Cap): FieldError {
  const field = changedField(old, cap) as string;
  const path = field === 'owner' ? 'state.name' : `${cap.path}.${field}`;
  const was = `So far ${old.tool} is counted with ${old.measure[field] ? `"${old.measure[field]}"` : 'none'} here, and that count fits no other. Put it back.`;
  if (field === 'owner') return { path, message: `${was} ${HOW}` };
  if (field === 'oncePer')
    return {
      path,
      message: `${was} To change it, raise the agent's limitsRevision. Only values that are spelt as before then stay used.`,
    };
  return {
    path,
    message: `${was} Or keep the old limit beside the new one while its count matters. ${HOW}`,
  };
}

/** What one earlier version says of the count of a cap, if anything. */
function follow(cap: Cap, next: Version, before: Version, isCurrent: boolean): Finding | undefined {
  const isStrict = isCurrent && before.revision === next.revision;
  const twin = before.caps.find((old) => areTwins(old, cap));
  if (twin) {
    const fault = isStrict && changedField(twin, cap) ? faultOfChange(twin, cap) : undefined;
    return { count: twin.count, fault };
  }
  const tools = [...before.tools, ...next.tools];
  const gone = goneFrom(before, next).filter(({ own }) => own[0] === cap.own[0]);
  const isRenamed = (old: Cap, one: Cap): boolean =>
    isStrict && !watches(old, next.tools) && !watches(one, before.tools);
  const goesOn = (old: Cap, one: Cap): boolean =>
    !changedField(old, one) && (overlap(old, one, tools) || isRenamed(old, one));

  const [first, ...others] = gone.filter((old) => goesOn(old, cap));
  const second = others.find(
    ({ count }) => nameOfCount(count) !== nameOfCount(first?.count ?? count),
  );
  if (first && !second) return { count: first.count, isEdit: true };
  if (!isStrict) return undefined;
  if (first && second) {
    const message = `It takes the place of the counts of ${first.tool} and ${second.tool}, and can keep only one. Keep them apart, or change one at a time. ${HOW}`;
    return { fault: { path: cap.path, message } };
  }
  const added = next.caps.filter((one) => !before.caps.some((old) => areTwins(old, one)));
  const replaced = gone.find(
    (old) => overlap(old, cap, tools) && !added.some((one) => goesOn(old, one)),
  );
  return replaced && { fault: faultOfChange(replaced, cap) };
}

/**
 * The counts that a definition goes on with, and its edits that lose one. The first version that
 * says something decides. Only those that are `current` can find a fault.
 */
export function followEdits(
  definition: AgentDefinition,
  current: Counted[],
  earlier: Counted[] = [],
): { kept: KeptCounts; faults: FieldError[] } {
  const next = versionOf({ definition });
  const versions = next.caps.length === 0 ? [] : [...current, ...earlier].map(versionOf);
  const findings = next.caps.map((cap) => {
    for (const [i, before] of versions.entries()) {
      const isCurrent = i < current.length;
      const found = follow(cap, next, before, isCurrent);
      if (found) return { cap, ...found, isStrict: isCurrent && before.revision === next.revision };
    }
    return { cap, isStrict: false } as Finding & { cap: Cap; isStrict: boolean };
  });

  const [kept, faults]: [KeptCounts, FieldError[]] = [{}, []];
  const holders = new Map<string, Cap>();
  const rankOf = ({ count, isEdit }: Finding): number => (count ? Number(isEdit ?? 0) : 2);
  for (const { cap, fault, isEdit, isStrict, ...found } of findings.sort(
    (a, b) => rankOf(a) - rankOf(b),
  )) {
    // Limits on other tools must not share a count, or each would be charged the other's calls.
    const rivalFor = (count: Count): Cap | undefined =>
      [holders.get(nameOfCount(count))].find((holder) => holder && !areTwins(holder, cap));
    let { count = cap.own } = found;
    const rival = rivalFor(count);
    if (fault) faults.push(fault);
    else if (rival && isEdit && isStrict) {
      const message = `It would split the count that ${rival.path} goes on with. Keep the old limit beside it while that count matters. ${HOW}`;
      faults.push({ path: cap.path, message });
    }
    for (let nth = 0; rivalFor(count); nth++) count = nth === 0 ? cap.own : [...cap.own, `#${nth}`];
    holders.set(nameOfCount(count), cap);
    if (nameOfCount(count) !== nameOfCount(cap.own)) kept[nameOfCount(cap.own)] = count;
  }
  return {
    kept,
    faults: faults.filter(({ path }, i) => faults.findIndex((one) => one.path === path) === i),
  };
}
