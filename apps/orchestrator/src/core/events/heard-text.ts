import type { TextDeltas } from '@belay/messages';
import type { LiveMask } from './live-mask.ts';

/** The open call, and the one before it for readers that are a little behind. Each may have its reasoning too. */
const KEPT_CALLS = 4;

/** What has been heard of one run's model calls. Its readers share it, so it is kept and masked once. */
export class HeardText {
  /** By model call, since its text may come before the journal tells of it. */
  private readonly calls = new Map<string, { text: string; mask?: LiveMask; shown?: string }>();

  /** `count` hears by how many characters it has grown or shrunk. */
  constructor(private readonly count: (characters: number) => void) {}

  shownOf(id: string, newMask: () => LiveMask | undefined): string {
    const call = this.calls.get(id);
    if (!call) return '';
    call.mask ??= newMask() ?? String;
    return (call.shown ??= call.mask(call.text));
  }

  /** False when a piece before this one is missing. */
  hear({ id, offset, text }: TextDeltas['deltas'][number]): boolean {
    const call = this.calls.get(id) ?? { text: '' };
    if (offset > call.text.length) return false;
    const news = text.slice(call.text.length - offset);
    this.calls.set(id, { mask: call.mask, text: call.text + news });
    this.count(news.length);
    for (const old of [...this.calls.keys()].slice(0, -KEPT_CALLS)) this.forget(old);
    return true;
  }

  forget(id: string): void {
    this.count(-(this.calls.get(id)?.text.length ?? 0));
    this.calls.delete(id);
  }

  clear(): void {
    for (const id of this.calls.keys()) this.forget(id);
  }
}
