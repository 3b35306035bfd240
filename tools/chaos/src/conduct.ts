import { openBusiness, writeConfig } from './business/business.ts';
import { capsFor } from './business/orders.ts';
import { Provider } from './business/provider.ts';
import type { Scenario } from './faults/scenario.ts';
import { STUCK_MS, Trial } from './faults/trial.ts';
import { figuresOf, type Report } from './report.ts';
import type { Brokers } from './stack/brokers.ts';
import type { Installation, Site } from './stack/installation.ts';
import { gather } from './verdict/gather.ts';
import { judge } from './verdict/judge.ts';
import { within } from './waiting.ts';

export interface Wishes {
  seed: number;
  runs?: number;
  rate?: number;
  loads?: string[];
  say(line: string): void;
}

/** Starts everything, lets the scenario loose on it, waits for rest, and judges. */
export async function conduct<Stack extends Installation & { brokers?: Brokers }>(
  scenario: Scenario<Stack>,
  site: Site,
  stack: Stack,
  { seed, runs = scenario.runs ?? 5000, rate = scenario.perSecond, loads, say }: Wishes,
): Promise<Report> {
  const provider = new Provider(scenario.answerMs ?? 100);
  const members = [...stack.services, ...stack.servers];
  try {
    await writeConfig(site, provider, await scenario.config?.());
    await stack.start();
    const business = await openBusiness(site, stack.url, { provider, caps: capsFor(runs) });
    const { customers, approver, workers } = business;
    members.push(...workers);
    await Promise.all(workers.map((worker) => worker.start()));

    const trial = new Trial(stack, business, seed, say);
    const play = async (): Promise<Report> => {
      const arrivals = customers.arrive(runs, rate).then(() => (trial.isBusy = false));
      await Promise.all([arrivals, scenario.disturb(trial, loads)]);
      const healedAt = Date.now();
      await within(STUCK_MS, () => customers.open.length === 0);

      const evidence = await gather({ business, members, brokers: stack.brokers });
      const verdict = { ...judge(evidence), ...(await scenario.judge?.(trial, evidence)) };
      const figures = { ...figuresOf(trial, evidence, healedAt), ...trial.figures };
      return { seed, faults: trial.faults, recoveries: trial.recoveries, figures, verdict };
    };
    return await Promise.race([play(), approver.work(), business.standstill()]);
  } finally {
    await Promise.all(members.map((member) => member.retire()));
  }
}
