import { messageOf, parseJson, parseWith } from '@belay/messages';
import { ExportLine, firstHashOf, nextHash, saltedDigest } from './chain.ts';
import { isSigned } from './signatures.ts';

type Line<Kind> = ExportLine & { kind: Kind };

export class AuditFault extends Error {}

export interface Expectations {
  /** Without any, the export's own keys are taken on trust. */
  publicKeys?: string[];
  /** The end of an earlier export, which this one must pass through. */
  earlier?: { seq: number; hash: string };
}

export interface Findings {
  tenant: string;
  after: number;
  seq: number;
  hash: string;
  erased: number;
  publicKeys: string[];
}

function demand(holds: boolean, fault: string): asserts holds {
  if (!holds) throw new AuditFault(fault);
}

/** A line is flat, so each colon outside its strings belongs to one key. */
const keysIn = (text: string): number =>
  text.replace(/\\./gs, '').replace(/"[^"]*"|[^":]+/g, '').length;

class Walk {
  hasEnded = false;
  private seq: number;
  private hash: string;
  private signedUpTo: number;
  private erased = 0;
  /** The seq of each record without content, by digest, until a record of its erasure comes. */
  private readonly unexplained = new Map<string, number>();
  private readonly publicKeys = new Set<string>();

  constructor(
    private readonly header: Line<'header'>,
    private readonly expected: Expectations,
  ) {
    ({ after: this.seq, after: this.signedUpTo, hash: this.hash } = header);
    demand(this.seq > 0 || this.hash === firstHashOf(header.tenant), 'The header was edited.');
    this.meetEarlier();
  }

  take(line: ExportLine): void {
    demand(
      !this.hasEnded && line.kind !== 'header',
      'This line does not belong here. Check one export at a time.',
    );
    if (line.kind === 'record') return this.takeRecord(line);

    const { tenant } = this.header;
    const { publicKeys = [] } = this.expected;
    demand(isSigned(tenant, line), 'The signature is wrong: this line or the header was edited.');
    demand(
      publicKeys.length === 0 || publicKeys.includes(line.publicKey),
      `It is signed with the key ${line.publicKey}, which is not one of those given.`,
    );
    this.publicKeys.add(line.publicKey);
    const start = line.kind === 'end' ? this.header.after : this.signedUpTo;
    demand(
      line.after === start && line.seq === this.seq,
      `It vouches for the records ${line.after + 1} to ${line.seq}, but follows ${start + 1} to ${this.seq}. Some were removed or moved.`,
    );
    demand(
      line.hash === this.hash,
      `One of the records ${start + 1} to ${this.seq} was edited, removed or moved.`,
    );
    if (line.kind === 'checkpoint') this.signedUpTo = line.seq;
    else this.hasEnded = true;
  }

  findings(): Findings {
    const { seq, hash, erased, header, signedUpTo } = this;
    demand(this.hasEnded, `The export is cut off after record ${seq}: its end line is missing.`);
    demand(signedUpTo === seq, `No checkpoint covers the records ${signedUpTo + 1} to ${seq}.`);
    const [bare] = this.unexplained.values();
    demand(
      bare === undefined,
      `The content of record ${bare} was removed, and no erasure is recorded. If one ran during the export, export again.`,
    );
    const { seq: earlier = seq } = this.expected.earlier ?? {};
    demand(
      earlier <= seq,
      `It ends at record ${seq}, and the earlier export had ${earlier}. Some were removed.`,
    );
    demand(
      earlier >= header.after,
      `It starts after record ${header.after}. Export again with after=${earlier}.`,
    );
    const publicKeys = [...this.publicKeys];
    return { tenant: header.tenant, after: header.after, seq, hash, erased, publicKeys };
  }

  private takeRecord({ seq, digest, salt = '', content }: Line<'record'>): void {
    demand(
      seq === this.seq + 1,
      `Record ${this.seq + 1} was removed or moved: ${seq} stands in its place.`,
    );
    if (content === undefined) {
      this.erased++;
      this.unexplained.set(digest, seq);
    } else {
      demand(
        !salt.includes('\n') && saltedDigest(salt, content) === digest,
        `Record ${seq} was edited.`,
      );
      const { type, data } = JSON.parse(content) as { type: string; data: { digests: string[] } };
      if (type === 'audit.erased') for (const gone of data.digests) this.unexplained.delete(gone);
    }
    [this.seq, this.hash] = [seq, nextHash(this.hash, seq, digest)];
    this.meetEarlier();
  }

  private meetEarlier(): void {
    const { earlier } = this.expected;
    if (earlier?.seq === this.seq)
      demand(
        earlier.hash === this.hash,
        `The records up to ${this.seq} are not those of the earlier export.`,
      );
  }
}

/** Reads an export line by line, and throws an AuditFault at the first thing that is wrong. */
export async function verifyExport(
  lines: AsyncIterable<string> | Iterable<string>,
  expected: Expectations = {},
): Promise<Findings> {
  let walk: Walk | undefined;
  let number = 0;
  for await (const text of lines) {
    number++;
    if (text.trim() === '') continue;
    try {
      const line = parseWith(ExportLine, parseJson(text.trim()));
      // Readers differ in which of the two they take.
      demand(keysIn(text) === Object.keys(line).length, 'It holds a key twice, so it was edited.');
      if (walk) walk.take(line);
      else {
        demand(line.kind === 'header', 'The header is missing.');
        walk = new Walk(line, expected);
      }
    } catch (cause) {
      const hint = walk ? '' : ' Give the answer of GET /v1/audit/export, in UTF-8.';
      throw new AuditFault(`Line ${number}: ${messageOf(cause)}${hint}`, { cause });
    }
  }
  demand(walk !== undefined, 'The file is empty. Give the answer of GET /v1/audit/export.');
  return walk.findings();
}
