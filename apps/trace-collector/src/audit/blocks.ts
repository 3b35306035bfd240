import { type Checkpoint, firstHashOf, nextHash, Signer } from '@belay/audit';
import { Durable, readStored } from '@belay/durable';
import type { Journal } from '@belay/store';
import { Injectable } from '@nestjs/common';

export const BLOCKS_IN_A_READ = 4;

const CHAIN = { name: 'audit_chain', format: 1 };

export interface Link {
  id: string;
  digest: string;
}

/** Where a chain stands after so many blocks. */
export interface Head {
  blocks: number;
  seq: number;
  hash: string;
}

interface Block {
  links: Link[];
  checkpoint: Checkpoint;
}

/** A tenant's chain: one signed block for each batch. It holds digests, and no content. */
@Injectable()
export class Blocks {
  private readonly journal: Journal;

  constructor(
    private readonly durable: Durable,
    private readonly signer: Signer,
  ) {
    this.journal = durable.store.journal(CHAIN.name);
  }

  async read(tenant: string, after: number, limit: number): Promise<Block[]> {
    const [entries = []] = await this.journal.read([{ tenant, id: 'chain', after, limit }]);
    return entries.map(({ body }) => readStored<Block>(CHAIN, body));
  }

  /** After the last block that ends at or before `seq`. It doubles its step, and then halves it. */
  async headAt(tenant: string, seq = Infinity): Promise<Head> {
    let head = { blocks: 0, seq: 0, hash: firstHashOf(tenant) };
    for (let [step, isRising] = [1, true]; step >= 1; step *= isRising ? 2 : 0.5) {
      const [{ checkpoint } = {}] = await this.read(tenant, head.blocks + step - 1, 1);
      if (checkpoint && checkpoint.seq <= seq)
        head = { blocks: head.blocks + step, seq: checkpoint.seq, hash: checkpoint.hash };
      else isRising = false;
    }
    return head;
  }

  /** Follows the chain from `head` to its end, and gives that. */
  async readOn(tenant: string, head: Head, onLink: (link: Link) => unknown): Promise<Head> {
    for (;;) {
      const blocks = await this.read(tenant, head.blocks, BLOCKS_IN_A_READ);
      for (const { links, checkpoint } of blocks) {
        links.forEach(onLink);
        head = { blocks: head.blocks + 1, seq: checkpoint.seq, hash: checkpoint.hash };
      }
      if (blocks.length < BLOCKS_IN_A_READ) return head;
    }
  }

  /** Undefined if the chain has moved on from `head`. */
  async append(tenant: string, head: Head, links: Link[]): Promise<Head | undefined> {
    const { seq: after } = head;
    const hash = links.reduce(
      (last, { digest }, i) => nextHash(last, after + i + 1, digest),
      head.hash,
    );
    const seq = after + links.length;
    const blocks = head.blocks + 1;
    const at = new Date(this.durable.clock.now()).toISOString();
    const checkpoint = this.signer.sign(tenant, { kind: 'checkpoint', after, seq, hash, at });
    const body = JSON.stringify({ v: CHAIN.format, links, checkpoint });
    const [landed] = await this.journal.append([{ tenant, id: 'chain', version: blocks, body }]);
    return landed ? { blocks, seq, hash } : undefined;
  }
}
