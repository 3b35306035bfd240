import { dirname, isAbsolute, join, resolve } from 'node:path';
import { isModule, loadModule, readYaml, refuseFile } from '@belay/config';
import {
  CaseFile,
  EvalCase,
  type FieldError,
  MAX_EXPERIMENT_RUNS,
  parseWith,
  PastRuns,
  type ScorerSettings,
  SuiteSettings,
} from '@belay/messages';
import type { Belay } from '@belay/sdk';
import type { z } from 'zod';
import { agentIn } from '../agents/choice.ts';
import { errorsOf, isAgentFile } from '../agents/files.ts';
import { type Exported, importFile, isAgent } from '../agents/modules.ts';
import { casesInFile, type Written } from './case-files.ts';
import { casesOfRuns } from './past-runs.ts';
import { faultsOfCase, faultsOfScorer } from './scorer-checks.ts';

const MAX_SHOWN_FAULTS = 20;

export type Case = EvalCase & { name: string };

export interface Suite extends Omit<SuiteSettings, 'agent' | 'cases'> {
  file: string;
  agent: string;
  /** Unless it is a saved one. */
  own?: Exported['agents'][0];
  sources: (Written[] | PastRuns)[];
}

const beside = (suiteFile: string, path: string): string =>
  isAbsolute(path) ? path : join(dirname(suiteFile), path);

function parsedAt<Schema extends z.ZodType>(
  file: string,
  place: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  try {
    return parseWith(schema, value);
  } catch (error) {
    throw refuseFile(file, errorsOf(error, file).map(at(place)));
  }
}

const at =
  (place: string) =>
  ({ path, message }: FieldError): FieldError => ({
    path: [place, path].filter(Boolean).join(': '),
    message,
  });

async function agentOf(file: string, given: unknown): Promise<Pick<Suite, 'agent' | 'own'>> {
  if (isAgent(given)) return { agent: given.name, own: given };
  if (typeof given !== 'string')
    throw refuseFile(file, [
      { path: 'agent', message: 'Give a name, a file, or what defineAgent() gives.' },
    ]);
  if (!isAgentFile(given)) return { agent: given };
  const [own] = (await agentIn(beside(file, given), undefined)).agents;
  return { agent: own.name, own };
}

async function withModules(file: string, scorers: ScorerSettings[]): Promise<ScorerSettings[]> {
  const loaded = scorers.map(async (scorer) =>
    scorer.type === 'custom' && scorer.module
      ? {
          ...scorer,
          score: await loadModule(
            'scorers',
            resolve(beside(file, scorer.module)),
            "the suite's file",
          ),
        }
      : scorer,
  );
  return Promise.all(loaded);
}

export async function readSuite(file: string): Promise<Suite> {
  const { cases, agent, ...settings } = isModule(file)
    ? parsedAt(file, '', SuiteSettings, await defaultOf(file))
    : readYaml(file, SuiteSettings);
  const reading = cases.map(async (given, i) => {
    const place = `cases[${i}]`;
    if ('runs' in given) return parsedAt(file, place, PastRuns, given);
    if (!('file' in given)) return [{ place, fields: given }];
    const source = parsedAt(file, place, CaseFile, given);
    return casesInFile(beside(file, source.file), source.columns);
  });
  const sources = await Promise.all(reading);
  const scorers = await withModules(file, settings.scorers);
  return { ...settings, ...(await agentOf(file, agent)), file, scorers, sources };
}

async function defaultOf(file: string): Promise<unknown> {
  const exports = await importFile(file).catch((error: unknown) => {
    throw refuseFile(file, errorsOf(error, file));
  });
  if (exports.default) return exports.default;
  throw refuseFile(file, [{ path: '', message: 'Write: export default defineSuite({...}).' }]);
}

/** A case keeps its name when others are added around it, so that a baseline still knows it. */
function nameOf({ name, input }: EvalCase, taken: Map<string, number>): string {
  const text = typeof input === 'string' ? input : JSON.stringify(input);
  const stem = name ?? ([...text.replace(/\s+/g, ' ').trim()].slice(0, 60).join('') || 'case');
  const count = (taken.get(stem) ?? 0) + 1;
  taken.set(stem, count);
  return count === 1 ? stem : `${stem} #${count}`;
}

/** Finds every fault before anything is spent. `belay` is needed only for past runs. */
export async function casesOf(suite: Suite, belay?: Belay): Promise<Case[]> {
  const { file, sources, agent, scorers } = suite;
  const found = sources.map((source) =>
    Array.isArray(source) ? source : casesOfRuns(belay as Belay, agent, source),
  );
  const written = (await Promise.all(found)).flat();
  if (written.length > MAX_EXPERIMENT_RUNS)
    throw refuseFile(file, [{ path: 'cases', message: `Give at most ${MAX_EXPERIMENT_RUNS}.` }]);

  const faults = await faultsOfAll('scorers', scorers);
  const cases: Case[] = [];
  const names = new Map<string, number>();
  for (const { place, fields } of written) {
    try {
      const one = parseWith(EvalCase, fields);
      one.scorers = await withModules(file, one.scorers);
      const own = [
        ...(await faultsOfAll('scorers', one.scorers)),
        ...faultsOfCase(one, [...scorers, ...one.scorers]),
      ];
      faults.push(...own.map(at(place)));
      cases.push({ ...one, name: nameOf(one, names) });
    } catch (error) {
      faults.push(...errorsOf(error, file).map(at(place)));
    }
    if (faults.length >= MAX_SHOWN_FAULTS) break;
  }
  if (faults.length > 0) throw refuseFile(file, faults);
  return cases;
}

async function faultsOfAll(path: string, scorers: ScorerSettings[]): Promise<FieldError[]> {
  const faults = await Promise.all(scorers.map(faultsOfScorer));
  return faults.flatMap((own, i) => own.map(at(`${path}[${i}]`)));
}
