import { toJsonSchema } from '../json-schema.ts';
import { fieldsOf, isVisible, membersOf, settingsOf, toolNameOf } from './members.ts';

export function describeMembers(instance: object): string {
  const visible = <Member>(members: [string, Member][]): [string, Member][] =>
    members.filter(([name]) => isVisible(instance, name));
  const sections = {
    Fields: visible(fieldsOf(instance)).map(
      ([name, value]) => `${name} = ${JSON.stringify(value ?? null)}`,
    ),
    Tools: visible(membersOf(instance, 'tool')).map(([name, { options }]) => {
      const parameters = Object.keys(toJsonSchema(options.input, name).properties ?? {});
      return [`${toolNameOf(instance, name)}(${parameters.join(', ')})`, options.description]
        .filter(Boolean)
        .join(': ');
    }),
    'Generative methods, which are no tools': visible(membersOf(instance, 'generative')).map(
      ([name, { options }]) => `${name}: ${options.instruction}`,
    ),
  };
  const listed = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [`${title}:`, ...lines.map((line) => `- ${line}`)] : [],
  );
  return [settingsOf.get(instance)?.name, ...listed].join('\n');
}
