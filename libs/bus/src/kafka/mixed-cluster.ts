import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigError } from '@belay/config';
import { ENVELOPE, INBOXES } from '@belay/messages';
import kafkajs, { type Admin, type PartitionAssigner } from 'kafkajs';

// Builds whose messages differ must not share topics. A group's protocol names the format, so Kafka keeps them apart.

const PROTOCOL = `belay-format-${ENVELOPE.format}`;
/** The members of a process that was killed stay until their session ends. */
const [LOOKS, LOOK_EVERY_MS] = [12, 1000];

export const assigner: PartitionAssigner = (settings) => ({
  ...kafkajs.PartitionAssigners.roundRobin(settings),
  name: PROTOCOL,
});

async function groupsOfOtherBuilds(admin: Admin, topicPrefix: string): Promise<string[]> {
  const own = new Set(Object.keys(INBOXES).map((topic) => topicPrefix + topic));
  const known = (await admin.listGroups()).groups.map(({ groupId }) => groupId);
  const ids = known.filter((id) => own.has(id));
  const { groups = [] } = ids.length > 0 ? await admin.describeGroups(ids) : {};
  return groups.flatMap(({ groupId, protocol }) =>
    protocol && protocol !== PROTOCOL ? groupId : [],
  );
}

export async function refuseMixedCluster(admin: Admin, topicPrefix: string): Promise<void> {
  for (let look = 1; ; look++) {
    const groups = await groupsOfOtherBuilds(admin, topicPrefix);
    if (groups.length === 0) return;
    if (look === LOOKS)
      throw new ConfigError(
        `Another release of Belay is reading ${groups.sort().join(', ')}. Stop all of its services, and then start these.`,
      );
    await sleep(LOOK_EVERY_MS);
  }
}
