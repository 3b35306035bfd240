import { type AnyNode, parseExpressionAt } from 'acorn';

/** A bound function or a method has no source that stands alone, and gives nothing. */
export function parseFunction(source: string): AnyNode | undefined {
  try {
    return parseExpressionAt(source, 0, {
      ecmaVersion: 'latest',
      allowImportExportEverywhere: true,
      ranges: true,
    });
  } catch {
    return undefined;
  }
}
