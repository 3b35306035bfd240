import { StreamMask } from '@belay/pii';
import type { ActiveRun } from '../machine/state.ts';
import { shownText } from '../machine/tools/shown.ts';
import { redactorOf } from '../runs/presenting.ts';

/** Gives the start of what the caller will read of a text that is still growing. */
export type LiveMask = (heard: string) => string;

export function liveMaskOf(run: ActiveRun): LiveMask | undefined {
  const redactor = redactorOf(run);
  if (!redactor) return undefined;
  const mask = new StreamMask(redactor);
  let [shown, read] = ['', 0];
  return (heard) => {
    const news = mask.of(heard).slice(read);
    read += news.length;
    return (shown += shownText(run, news, redactor.vaultOf(news)) ?? news);
  };
}
