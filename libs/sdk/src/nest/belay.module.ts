import {
  type DynamicModule,
  type FactoryProvider,
  Inject,
  Module,
  type ModuleMetadata,
} from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { Agent } from '../agent.ts';
import { Belay, type BelayOptions } from '../belay.ts';
import type { AgentClass } from '../classes/class-agent.ts';
import { markedTools } from './marked-tools.ts';

export interface BelayModuleOptions extends BelayOptions {
  /** Saved, and their own tools served, once the application has started. */
  agents?: (Agent | AgentClass)[];
}

export type BelayModuleAsyncOptions = Pick<ModuleMetadata, 'imports'> &
  Pick<FactoryProvider<BelayModuleOptions>, 'inject' | 'useFactory'>;

const OPTIONS = Symbol('BelayModuleOptions');

/** Provides `Belay` to every module, and serves the methods that are marked with `@ToolMethod()`. */
@Module({})
export class BelayModule {
  static forRoot(options: BelayModuleOptions = {}): DynamicModule {
    return BelayModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, inject, useFactory }: BelayModuleAsyncOptions): DynamicModule {
    return {
      module: BelayModule,
      global: true,
      imports: imports ?? [],
      providers: [
        { provide: OPTIONS, inject, useFactory },
        {
          provide: Belay,
          inject: [OPTIONS],
          useFactory: ({ agents, ...options }: BelayModuleOptions) => new Belay(options),
        },
      ],
      exports: [Belay],
    };
  }

  /** @internal */
  constructor(
    @Inject(OPTIONS) private readonly options: BelayModuleOptions,
    @Inject(Belay) private readonly belay: Belay,
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
  ) {
    // Nest starts a global module first and stops it last. Tools use the other modules, so this
    // one takes the place nearest the root: it starts last and stops first.
    for (const module of modules.values())
      if (module.metatype === BelayModule) module.distance = -1;
  }

  /** @internal */
  async onApplicationBootstrap(): Promise<void> {
    const { serve = true, agents = [] } = this.options;
    if (!serve) return;
    try {
      const tools = markedTools(this.modules);
      this.belay.tools.add(...tools);
      const declared = agents.filter((one) => typeof one !== 'function');
      this.belay.agentWorkers.provide(tools, declared);
      await this.belay.serve(...agents);
    } catch (error) {
      // Nest calls no shutdown hook after a failed start.
      await this.belay.close();
      throw error;
    }
  }

  /** @internal */
  onModuleDestroy(): Promise<void> {
    return this.belay.close();
  }
}
