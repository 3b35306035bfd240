import type { Charge } from './model-calls.ts';

interface Body {
  type?: string;
  billed?: { grant: number; charge: Charge } | null;
  grant?: object;
}

/** For the messages that wait in a topic at an upgrade. */
export function fromFormat1(envelope: { body?: Body }): object {
  const { body } = envelope;
  const changed = (fields: object): object => ({ ...envelope, body: { ...body, ...fields } });
  switch (body?.type) {
    case 'hold.close':
      return changed({
        grant: body.billed?.grant ?? 0,
        charges: body.billed ? [body.billed.charge] : [],
      });
    case 'model.call':
      return changed({ grant: { ...body.grant, grantedAt: 0 } });
    case 'model.forget':
      return changed({ type: 'model.withdraw' });
    default:
      return envelope;
  }
}
