import type { Installation } from '../stack/installation.ts';
import type { Evidence } from '../verdict/evidence.ts';
import type { Verdict } from '../verdict/judge.ts';
import type { Trial } from './trial.ts';

export interface Scenario<Stack extends Installation> {
  about: string;
  /** How many runs start each second, unless the command says. */
  perSecond: number;
  /** How many in all, unless the command says. Default: 5,000. */
  runs?: number;
  /** How long the provider takes. Default: 100. */
  answerMs?: number;
  /** How many brokers, and how many of `mongod`. Default: 1. */
  servers?: number;
  /** Whether all connections pass through relays. It goes with one broker and one `mongod`. */
  isRelayed?: boolean;
  /** What it changes in `belay.yaml`. Its models are added. */
  config?(): Promise<{ models: object }>;
  /** Makes faults while the trial is busy, and leaves everything running. */
  disturb(trial: Trial<Stack>, loads?: string[]): Promise<void>;
  /** The promises that only this scenario has. */
  judge?(trial: Trial<Stack>, evidence: Evidence): Promise<Verdict>;
}
