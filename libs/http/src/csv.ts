import { SPREADSHEET_CSV } from '@belay/messages';
import { stringify } from 'csv-stringify/sync';
import type { FastifyReply } from 'fastify';

export function wantsCsv({ request }: FastifyReply, format: 'json' | 'csv' | undefined): boolean {
  return format ? format === 'csv' : (request.headers.accept?.includes('text/csv') ?? false);
}

export function asCsvFile(reply: FastifyReply, name: string): FastifyReply {
  return reply
    .type('text/csv; charset=utf-8')
    .header('content-disposition', `attachment; filename="${name}.csv"`);
}

/** For a spreadsheet, which needs the mark to read UTF-8. */
export function toCsv(
  columns: { key: string; header?: string }[],
  items: object[],
  { isFirstPart = true } = {},
): string {
  return stringify(items, {
    columns,
    header: isFirstPart,
    bom: isFirstPart,
    ...SPREADSHEET_CSV,
  });
}
