import { type Offer, serversFor } from '@belay/access';
import type { Config } from '@belay/config';
import type { Durable } from '@belay/durable';
import type { OnModuleInit } from '@nestjs/common';
import type { Catalogs } from '../mcp/catalogs.ts';
import { type Resident, undone } from '../residents/resident.ts';
import { Api } from './api.ts';

/** A restore, or the start of a replica with an older file, may have replaced a catalog. */
const DECLARE_EVERY_MS = 30_000;
const RETRY_MS = 1000;

/** The APIs of `httpTools`. */
export class HttpTools implements OnModuleInit {
  private readonly apis = new Map<string, Api>();
  private loaded: Promise<Map<string, Offer[]>> | undefined;

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly catalogs: Catalogs,
    send: typeof fetch,
  ) {
    for (const [name, settings] of config.httpTools)
      this.apis.set(name, new Api({ clock: durable.clock, send }, name, settings));
  }

  /** The start waits for it, so that no run is given the tools of the last start's files. */
  async onModuleInit(): Promise<void> {
    const { clock } = this.durable;
    for (const [name, offers] of await this.load()) {
      for (const { name: tool, problem } of offers.filter((offer) => offer.problem))
        this.durable.log.warn({ tool, problem }, 'an operation cannot be a tool');
      let dueAt = 0;
      const declare = async (): Promise<void> => {
        if (clock.steady() < dueAt) return;
        await this.catalogs.record(name, { type: 'declared', offers });
        dueAt = clock.steady() + DECLARE_EVERY_MS;
      };
      this.durable.every(RETRY_MS, `declaring the tools of ${name}`, declare);
      await declare().catch((err: unknown) =>
        this.durable.log.warn({ err }, `declaring the tools of ${name} failed`),
      );
    }
  }

  residentOf(name: string): Resident {
    const api = this.apis.get(name);
    return {
      maxConcurrent: api?.maxConcurrent ?? 100,
      perform: async (assignment) => {
        // A call from before the start may be claimed while the documents are being read.
        await this.load();
        return api && serversFor(this.config, 'http', assignment.tenant).includes(name)
          ? api.perform(assignment)
          : undone(assignment, `httpTools.${name} is no longer in belay.yaml.`);
      },
    };
  }

  private load(): Promise<Map<string, Offer[]>> {
    return (this.loaded ??= Promise.all(
      [...this.apis].map(async ([name, api]) => [name, await api.load()] as const),
    ).then((entries) => new Map(entries)));
  }
}
