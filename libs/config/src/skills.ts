import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { closedObject, Id, messageOf, NamePattern } from '@belay/messages';
import { globSync } from 'tinyglobby';
import { z } from 'zod';
import { ConfigError } from './errors.ts';
import { Environment, refuseWrittenSecrets } from './secret-free.ts';
import { parseYaml } from './yaml-file.ts';

const MAX_DESCRIPTION = 2000;

const Source = closedObject({
  path: z.string().min(1).describe("A skill's folder, or a pattern such as skills/*."),
  scripts: z.array(z.string().min(1)).default([]).describe('Patterns for the files that may run.'),
  env: Environment.default({}).describe(
    'Variables for those scripts. Write a secret as `{env: VARIABLE}`, and it is taken out of what they print.',
  ),
  timeoutSeconds: z.number().positive().max(3600).default(30).describe('For one script.'),
  tenants: z
    .array(NamePattern)
    .min(1)
    .default(['*'])
    .describe('Who may use it, as names or patterns.'),
}).superRefine((source, context) => refuseWrittenSecrets(context, 'env', source.env));
export type SkillSource = z.infer<typeof Source>;

export const SkillSource = z.union(
  [z.string().min(1), Source],
  'Give a folder, or {path, scripts, env, timeoutSeconds, tenants}.',
);

export const sourceOf = (given: string | SkillSource): SkillSource =>
  typeof given === 'string' ? Source.parse({ path: given }) : given;

export interface Skill extends SkillSource {
  name: string;
  description: string;
  body: string;
  /** With its links resolved. */
  folder: string;
}

/**
 * Coding assistants take lines that are no YAML, so people write them. Only the wanted field is
 * read, and a value without quotes is its whole text, with any `: ` or ` #`.
 */
function fieldOf(frontmatter: string, name: 'name' | 'description'): string | undefined {
  const entry = new RegExp(`^["']?${name}["']?[ \\t]*:(.*(?:\\n(?:[ \\t].*|$))*)`, 'im');
  const written = entry.exec(frontmatter.replaceAll('\u00a0', ' '))?.[1];
  if (written === undefined) return undefined;
  const isYaml = name === 'name' || /^\s*([|>]|(["']).*\2\s*(#.*)?$)/s.test(written);
  if (!isYaml) return written.replace(/\s+/g, ' ');
  const { value } = parseYaml(`value: ${written}`) as { value: unknown };
  return value === null ? undefined : String(value);
}

function readSkill(file: string): Pick<Skill, 'name' | 'description' | 'body'> {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  const [, frontmatter = '', body = ''] =
    /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)$/s.exec(text.replace(/\r\n?/g, '\n')) ?? [];
  const description = fieldOf(frontmatter, 'description');
  if (description === undefined)
    throw new Error('Begin it with a description between two lines of ---.');
  if (!description.trim()) throw new Error('Its description is empty. Say when to use the skill.');
  if (description.length > MAX_DESCRIPTION)
    throw new Error(
      `Its description has over ${MAX_DESCRIPTION} characters. Move some to the body.`,
    );
  const name = (fieldOf(frontmatter, 'name') ?? basename(dirname(file)))
    .trim()
    .replace(/\s+/g, '-');
  if (!Id.safeParse(name).success) throw new Error('name: Use letters, digits and _ . : -.');
  return { name, description: description.trim(), body: body.trim() };
}

/** Only the services that use skills read them, since no other need have the folders. */
export function readSkills({
  sources,
  folder,
}: {
  sources: SkillSource[];
  folder: string;
}): Map<string, Skill> {
  const skills = new Map<string, Skill>();
  for (const [i, source] of sources.entries()) {
    const options = {
      cwd: folder,
      absolute: true,
      onlyDirectories: true,
      expandDirectories: false,
    };
    const files = globSync(source.path.replace(/\/?(SKILL\.md)?$/i, ''), { ...options, dot: true })
      .sort()
      .flatMap((found) =>
        readdirSync(found).flatMap((name) => (/^skill\.md$/i.test(name) ? join(found, name) : [])),
      );
    if (files.length === 0)
      throw new ConfigError(
        `skills[${i}]: "${source.path}" matches no folder with a SKILL.md in ${folder}. For a folder of skills, end it with /*.`,
      );
    for (const file of files) {
      let skill: Skill;
      try {
        skill = { ...source, ...readSkill(file), folder: realpathSync(dirname(file)) };
      } catch (error) {
        throw new ConfigError(`${file} cannot be read as a skill. ${messageOf(error)}`);
      }
      const twin = skills.get(skill.name);
      if (twin && twin.folder !== skill.folder)
        throw new ConfigError(
          `${twin.folder} and ${skill.folder} both hold "${skill.name}". Rename one.`,
        );
      if (!twin) skills.set(skill.name, skill);
    }
  }
  return skills;
}
