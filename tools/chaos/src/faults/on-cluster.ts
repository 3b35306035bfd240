import type { Cluster } from '../stack/installation.ts';
import type { Member } from '../stack/member.ts';
import { repeatedModelCalls, type Verdict } from '../verdict/judge.ts';
import { sleep, within } from '../waiting.ts';
import { type Card, schedule } from './schedule.ts';
import type { Scenario } from './scenario.ts';
import { STUCK_MS, type Trial } from './trial.ts';

export const namesOf = (members: Member[]): string[] => members.map(({ name }) => name);

/** The member stays dead until the others have made up for it. */
async function killAndTime(trial: Trial, member: Member): Promise<void> {
  trial.note(member.name, 'SIGKILL');
  await Promise.all([member.kill(), trial.timeRecovery(member.group)]);
  await member.start();
}

const random: Scenario<Cluster> = {
  about: 'SIGKILL, SIGSTOP and SIGTERM for services, workers, the broker and mongod',
  perSecond: 25,
  async disturb(trial) {
    const { services, brokers, databases } = trial.stack;
    const groups = [
      services,
      services,
      services,
      trial.business.workers,
      brokers.members,
      databases.members,
    ];
    const cards = groups.flatMap((group) =>
      (['SIGKILL', 'SIGSTOP', 'SIGTERM'] as const).map((signal): Card => [signal, namesOf(group)]),
    );
    await trial.follow(schedule(trial.seed, cards));
  },
};

const recovery: Scenario<Cluster> = {
  about: 'SIGKILL for one replica at a time, to measure how long its runs are held up',
  perSecond: 10,
  async disturb(trial) {
    const replicas = [...trial.stack.services, ...trial.business.workers];
    const inTurn = ['-1', '-2'].flatMap((end) => replicas.filter(({ name }) => name.endsWith(end)));
    for (;;) {
      for (const member of inTurn) {
        await trial.untilCalm();
        if (!trial.isBusy) return;
        await killAndTime(trial, member);
      }
    }
  },
};

const leaders: Scenario<Cluster> = {
  about: 'three brokers and a replica set of three, with SIGKILL for their leaders in turn',
  perSecond: 10,
  servers: 3,
  async disturb(trial) {
    const { brokers, databases } = trial.stack;
    const isInSync = async (): Promise<boolean> =>
      (await brokers.replication()).every(({ inSync }) => inSync === 3);
    for (;;) {
      for (const servers of [brokers, databases]) {
        await within(STUCK_MS, isInSync);
        await trial.untilCalm();
        const leader = await servers.leader();
        if (!trial.isBusy) return;
        if (!leader) throw new Error('The servers chose no leader.');
        await killAndTime(trial, leader);
      }
    }
  },
  judge: async ({ stack }): Promise<Verdict> => ({
    'Every topic has three copies, and a write needs two': (await stack.brokers.replication())
      .filter(({ inSync, needed }) => inSync !== 3 || needed !== 2)
      .map(({ topic, inSync, needed }) => `${topic} has ${inSync}, and needs ${needed}`),
  }),
};

const rolling: Scenario<Cluster> = {
  about: 'SIGTERM for each service and worker in turn, with slow model calls open',
  perSecond: 25,
  answerMs: 3000,
  async disturb(trial) {
    await sleep(3000);
    do {
      for (const member of [...trial.stack.services, ...trial.business.workers])
        await trial.strike(member, { signal: 'SIGTERM', forMs: 0 });
    } while (trial.isBusy);
  },
  judge: async (_trial, evidence) => ({ 'No model call repeated': repeatedModelCalls(evidence) }),
};

const kafkaLoss: Scenario<Cluster> = {
  about: 'SIGKILL for the broker, which comes back with no data',
  perSecond: 25,
  async disturb(trial) {
    const { brokers } = trial.stack;
    for (await sleep(5000); trial.isBusy; await sleep(20_000)) {
      trial.note('kafka-1', 'SIGKILL and loss of data');
      const recovered = trial.timeRecovery('kafka');
      await Promise.all(brokers.members.map((member) => member.kill()));
      brokers.deleteData();
      await Promise.all([recovered, ...brokers.members.map((member) => member.start())]);
    }
  },
};

export const ON_CLUSTER = { random, recovery, leaders, rolling, 'kafka-loss': kafkaLoss };
