import { type ModelDelta, type RunEvent, startOfText } from '@belay/messages';
import type { Hearing } from './hearing.ts';
import type { LiveMask } from './live-mask.ts';

/** A reader that is behind catches up in pieces, so that it holds little. */
const MAX_LIVE_CHARACTERS = 16_000;

/**
 * Weaves a model's text in between one reader's stored events. The deltas of a call that is
 * answered add up to its text, since what the broadcast lost is taken from the journal.
 */
export class DeltaWeaver {
  private open: { id: string; told: number } | undefined;

  constructor(
    private readonly hearing: Hearing,
    private readonly provisional: boolean,
    private readonly newMask: () => LiveMask | undefined,
  ) {}

  /** What goes before a stored event. It must see them all, those that the reader skips too. */
  before({ type, data }: RunEvent): ModelDelta[] {
    if (type === 'model.requested') this.open = { id: String(data.modelCallId), told: 0 };
    // An aside is not the agent speaking.
    if (type === 'model.consulted') this.open = undefined;
    if (type !== 'model.answered' && type !== 'model.failed') return [];
    const rest = this.upTo(String(data.shownText ?? data.text ?? ''));
    if (this.open) this.hearing.text.forget(this.open.id);
    this.open = undefined;
    return rest;
  }

  /** What has been heard since the last time. */
  news(): ModelDelta[] {
    if (!this.open) return [];
    const shown = this.hearing.text.shownOf(this.open.id, this.newMask);
    const end = this.open.told + MAX_LIVE_CHARACTERS;
    if (shown.length <= end) return this.upTo(shown);
    this.hearing.askForTurn();
    return this.upTo(startOfText(shown, end));
  }

  private upTo(text: string): ModelDelta[] {
    const { open, provisional } = this;
    if (!open || text.length <= open.told) return [];
    const data = {
      modelCallId: open.id,
      offset: open.told,
      text: text.slice(open.told),
      provisional,
    };
    open.told = text.length;
    return [{ type: 'model.delta', data }];
  }
}
