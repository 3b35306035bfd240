import type { Incoming } from '@belay/bus';
import type { HoldMessage } from '@belay/messages';

export type Message = Incoming<HoldMessage>;

/** Messages of one tenant that are decided as one input, and answered from the books after the last. */
export type Group = Incoming<Message[]>;

/** What models have spent only grows, so their denials stand to the end of a group. A tool's may not. */
const isOfAModel = ({ body }: Message): boolean =>
  body.type === 'hold.request' || body.type === 'hold.close';

/** Each tenant's messages keep their order. */
export function groupsOf(batch: Message[]): Group[] {
  const groups: Group[] = [];
  const growing = new Map<string, Group>();
  for (const message of batch) {
    const { tenant, id } = message;
    if (isOfAModel(message) && growing.get(tenant)?.body.push(message)) continue;
    const group = { tenant, id, body: [message] };
    groups.push(group);
    if (isOfAModel(message)) growing.set(tenant, group);
    else growing.delete(tenant);
  }
  return groups;
}
