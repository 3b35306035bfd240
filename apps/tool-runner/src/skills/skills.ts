import {
  Config,
  readSkills,
  secretsIn,
  type Skill,
  withoutSecrets,
  withSecrets,
} from '@belay/config';
import { SKILL_TOOLS } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { type Assignment, type Done, type Resident, undone } from '../residents/resident.ts';
import { contentOf, fileIn, overviewOf, SkillError } from './bundle.ts';
import { runScript } from './scripts.ts';

interface Arguments {
  skill: string;
  path?: string;
  args?: string[];
  stdin?: string;
}

@Injectable()
export class Skills implements Resident {
  readonly maxConcurrent = 8;
  private readonly byName: Map<string, Skill>;

  constructor(config: Config) {
    this.byName = readSkills(config.skills);
    // A missing secret stops the start, and not a call.
    for (const { env } of this.byName.values()) withSecrets(env);
  }

  async perform(assignment: Assignment): Promise<Done> {
    try {
      return { result: await this.resultOf(assignment) };
    } catch (error) {
      if (error instanceof SkillError) return undone(assignment, error.message);
      throw error;
    }
  }

  private async resultOf({ tenant, job, signal }: Assignment): Promise<unknown> {
    const { skill: name, path, args = [], stdin = '' } = job.arguments as unknown as Arguments;
    const skill = this.byName.get(name);
    if (!skill?.tenants.some((pattern) => matchesGlob(pattern, tenant)))
      throw new SkillError(`The skill ${name} is no longer in belay.yaml.`);
    if (job.tool === SKILL_TOOLS.read) return path ? contentOf(skill, path) : overviewOf(skill);

    const file = await fileIn(skill, path ?? '');
    if (!skill.scripts.some((pattern) => matchesGlob(pattern, file.path)))
      throw new SkillError('The operator does not allow this file to run.');
    if (args.some((arg) => arg.includes('\0'))) throw new SkillError('An argument holds a NUL.');
    const script = { file: file.real, args, stdin, idempotencyKey: job.callId };
    const { stdout, stderr, ...ended } = await runScript(skill, script, signal);
    const shown = (text: string): string => withoutSecrets(text, secretsIn(skill.env));
    return { ...ended, stdout: shown(stdout), stderr: shown(stderr) };
  }
}
