import { type ModelDelta, type RunEvent, startOfText, thoughtsIdOf } from '@belay/messages';
import type { Hearing } from './hearing.ts';
import type { LiveMask } from './live-mask.ts';

/** A reader that is behind catches up in pieces, so that it holds little. */
const MAX_LIVE_CHARACTERS = 16_000;

interface Speech {
  id: string;
  told: number;
}

/**
 * Weaves a model's text in between one reader's stored events. The deltas of a call that is
 * answered add up to its text, since what the broadcast lost is taken from the journal.
 */
export class DeltaWeaver {
  /** Of the open call: its reasoning if that is shown, and its text. */
  private open: Speech[] = [];

  constructor(
    private readonly hearing: Hearing,
    private readonly shown: { provisional: boolean; text: boolean; reasoning: boolean },
    private readonly newMask: () => LiveMask | undefined,
  ) {}

  /** What goes before a stored event. It must see them all, those that the reader skips too. */
  before({ type, data }: RunEvent): ModelDelta[] {
    if (type === 'model.requested') {
      const id = String(data.modelCallId);
      const { reasoning, text } = this.shown;
      this.open = [...(reasoning ? [thoughtsIdOf(id)] : []), ...(text ? [id] : [])].map((id) => ({
        id,
        told: 0,
      }));
    }
    // An aside is not the agent speaking.
    if (type === 'model.consulted') this.open = [];
    if (type !== 'model.answered' && type !== 'model.failed') return [];
    const spoken = this.open.splice(0);
    for (const { id } of spoken) this.hearing.text.forget(id);
    const words = spoken.find(({ id }) => id === data.modelCallId);
    return words ? this.upTo(words, String(data.shownText ?? data.text ?? '')) : [];
  }

  /** What has been heard since the last time. */
  news(): ModelDelta[] {
    return this.open.flatMap((speech) => {
      const shown = this.hearing.text.shownOf(speech.id, this.newMask);
      const end = speech.told + MAX_LIVE_CHARACTERS;
      if (shown.length <= end) return this.upTo(speech, shown);
      this.hearing.askForTurn();
      return this.upTo(speech, startOfText(shown, end));
    });
  }

  private upTo(speech: Speech, text: string): ModelDelta[] {
    const { id: modelCallId, told: offset } = speech;
    if (text.length <= offset) return [];
    speech.told = text.length;
    const { provisional } = this.shown;
    return [
      { type: 'model.delta', data: { modelCallId, offset, text: text.slice(offset), provisional } },
    ];
  }
}
