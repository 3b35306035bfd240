import { nearestTo } from '@belay/messages';
import type { Connection } from '../connection.ts';
import { Failure } from '../exit.ts';
import { refusalOf } from '../failures.ts';

/** Turns the API's advice about an unknown agent into advice for the command line. */
export function explainMissing(
  { belay, command }: Connection,
  name: string,
): (error: unknown) => Promise<never> {
  return async (error) => {
    const refusal = refusalOf(error);
    if (refusal?.code !== 'not_found') throw error;
    const { items = [] } = await belay.agents({ limit: 1000 }).catch(() => ({ items: [] }));
    const nearest = nearestTo(
      name,
      items.map((agent) => agent.name),
    );
    const advice =
      nearest === name
        ? `List them with: ${command(`agents versions ${name}`)}`
        : nearest
          ? `Did you mean "${nearest}"?`
          : `Save it with: ${command('apply FILE')}`;
    throw new Failure(
      'not_found',
      refusal.message.replace(/Save it with PUT .*/s, () => advice),
    );
  };
}
