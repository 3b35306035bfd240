// A table's cells are text. The agent's input schema says what else they stand for.
import { isJsonObject, parseJson } from '@belay/messages';

export type Schema = Record<string, unknown>;

const TRUTHS: Record<string, boolean> = { true: true, yes: true, false: false, no: false };

function branchesOf(schema: unknown): Schema[] {
  if (!isJsonObject(schema)) return [];
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].filter(Array.isArray).flat();
  return [schema, ...branches.flatMap(branchesOf)];
}

export const fieldsOf = (schema: unknown): Schema =>
  Object.assign({}, ...branchesOf(schema).map(({ properties }) => properties)) as Schema;

function typesOf(schema: unknown): unknown[] {
  return branchesOf(schema).flatMap(({ type, enum: values = [], const: only }) => [
    ...[type ?? []].flat(),
    ...[values, only ?? []].flat().map((value) => typeof value),
  ]);
}

function jsonOr(cell: string): unknown {
  try {
    return parseJson(cell);
  } catch {
    return cell;
  }
}

/** It throws for a number that could be read in two ways. Any other cell that does not fit stays text, for the schema to refuse. */
export function valueOf(cell: string, schema: unknown, separator: string): unknown {
  const types = typesOf(schema);
  const takes = (...wanted: string[]): boolean => wanted.some((type) => types.includes(type));
  if (takes('string')) return cell;
  if (takes('boolean') && Object.hasOwn(TRUTHS, cell.toLowerCase()))
    return TRUTHS[cell.toLowerCase()];
  if (takes('object', 'array') && /^[[{]/.test(cell)) return jsonOr(cell);
  if (!takes('number', 'integer') || !/\d/.test(cell)) return cell;
  // Where a spreadsheet separates by semicolons, its points group thousands.
  const isAmbiguous = separator === ';' && /^-?[1-9]\d{0,2}\.\d{3}$/.test(cell);
  if (isAmbiguous || !/^-?\d+(\.\d+)?$/.test(cell))
    throw new Error(
      `${JSON.stringify(cell)} is not a plain number. Write it with no unit and no groups, and with a point before decimals, as in 1234.50.`,
    );
  return jsonOr(cell.replace(/^(-?)0+(?=\d)/, '$1'));
}
