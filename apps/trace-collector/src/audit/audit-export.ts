import { type ExportLine, Signer } from '@belay/audit';
import { Durable } from '@belay/durable';
import { Injectable } from '@nestjs/common';
import { Blocks } from './blocks.ts';
import { Contents } from './contents.ts';

const BLOCKS_IN_A_READ = 10;

/** JSON may hold these as they are, but many readers end a line at them. */
const LINE_BREAK = /[\u0085\u2028\u2029]/g;
const escaped = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

const asText = (lines: ExportLine[]): string =>
  lines.map((line) => `${JSON.stringify(line).replace(LINE_BREAK, escaped)}\n`).join('');

@Injectable()
export class AuditExport {
  constructor(
    private readonly durable: Durable,
    private readonly blocks: Blocks,
    private readonly contents: Contents,
    private readonly signer: Signer,
  ) {}

  /** JSON Lines, from the last checkpoint at or before `seq`. It shows the store as it is, and checks nothing. */
  async *from(tenant: string, seq: number): AsyncGenerator<string> {
    const start = await this.blocks.headAt(tenant, seq);
    const end = await this.blocks.headAt(tenant);
    yield asText([{ kind: 'header', v: 1, tenant, after: start.seq, hash: start.hash }]);

    for (let after = start.blocks; after < end.blocks; after += BLOCKS_IN_A_READ) {
      const blocks = await this.blocks.read(
        tenant,
        after,
        Math.min(BLOCKS_IN_A_READ, end.blocks - after),
      );
      for (const { links, checkpoint } of blocks) {
        const contents = await this.contents.rows.get(links.map(({ id }) => ({ tenant, id })));
        const records = links.map(({ digest }, i): ExportLine => {
          const { salt, text: content } = contents[i]?.kept ?? {};
          return { kind: 'record', seq: checkpoint.after + i + 1, digest, salt, content };
        });
        yield asText([...records, checkpoint]);
      }
    }
    const at = new Date(this.durable.clock.now()).toISOString();
    yield asText([
      this.signer.sign(tenant, { kind: 'end', after: start.seq, seq: end.seq, hash: end.hash, at }),
    ]);
  }
}
