import type { FieldError, Pii } from '@belay/messages';
import { checkPath, checkPattern, errorsAt } from '@belay/rules';
import { phones } from './libraries.ts';

export function checkPii({ fields, allow, regions }: Pii): FieldError[] {
  const hint = 'Give the two-letter code of a country, such as GB.';
  return [
    ...fields.flatMap((path, i) => errorsAt(`fields[${i}]`, checkPath(path))),
    ...allow.flatMap((source, i) => errorsAt(`allow[${i}]`, checkPattern(source))),
    ...regions.flatMap((region, i) =>
      errorsAt(`regions[${i}]`, !phones().isSupportedCountry(region) && hint),
    ),
  ];
}
