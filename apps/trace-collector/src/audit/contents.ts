import { Durable, positionAt, RowStorage } from '@belay/durable';
import { type AuditQuery, type AuditRecord, AuditType, type Page } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import type { Link } from './blocks.ts';

/** What lies beside one link of the chain. */
export interface Content extends Link {
  /** How many blocks the chain had when this was stored. Its link is in a later one. */
  since: number;
  /** Null once it is erased. */
  kept: { salt: string; text: string; position: string; type: string; runId?: string } | null;
}

export const recordOf = ({ kept }: Content): AuditRecord =>
  JSON.parse(kept?.text ?? '') as AuditRecord;

@Injectable()
export class Contents {
  readonly rows: RowStorage<Content, 'type' | 'run'>;

  constructor(durable: Durable) {
    this.rows = new RowStorage<Content, 'type' | 'run'>(
      durable.store,
      { name: 'audit_contents', format: 1 },
      {
        indexes: ['type', 'run'],
        listing: ({ kept }) =>
          kept
            ? { position: kept.position, keys: { type: kept.type, run: kept.runId } }
            : undefined,
      },
    );
  }

  async list(
    tenant: string,
    { type, runId, from, to, order, after, limit }: AuditQuery,
    wants?: (record: AuditRecord) => boolean,
  ): Promise<Page<AuditRecord>> {
    const where = runId
      ? { index: 'run' as const, anyOf: [runId] }
      : { index: 'type' as const, anyOf: type ? [type] : AuditType.options };
    const isReversed = order === 'newest';
    const [start, before] = (isReversed ? [to, from] : [from, to]).map(
      (time) => time && positionAt(Math.max(0, Date.parse(time))),
    );
    const { items, next } = await this.rows.search(
      { tenant, ...where, after: after ?? start, before, limit, isReversed },
      (content) => (!type || content.kept?.type === type) && (wants?.(recordOf(content)) ?? true),
    );
    return { items: items.map(recordOf), next };
  }
}
