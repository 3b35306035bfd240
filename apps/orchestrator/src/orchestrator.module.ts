import { Config, readAgentFiles, refuseFile } from '@belay/config';
import { BelayError, childrenFirst, DEFAULT_TENANT } from '@belay/messages';
import { Module, type OnModuleInit } from '@nestjs/common';
import { AgentsModule } from './agents/agents.module.ts';
import { Agents } from './agents/agents.ts';
import { skillsOf } from './agents/tools/skill-tools.ts';
import { ChatModule } from './chat/chat.module.ts';
import { CoreModule } from './core/core.module.ts';
import { LabModule } from './lab/lab.module.ts';
import { OperationsModule } from './operations/operations.module.ts';
import { OutsideModule } from './outside/outside.module.ts';

const CONFIG = { tenant: DEFAULT_TENANT, actor: { name: 'belay.yaml', via: 'config' } } as const;

@Module({
  imports: [AgentsModule, CoreModule, OutsideModule, LabModule, ChatModule, OperationsModule],
})
export class OrchestratorModule implements OnModuleInit {
  constructor(
    private readonly config: Config,
    private readonly agents: Agents,
  ) {}

  async onModuleInit(): Promise<void> {
    // A faulty skill stops the start, and not a run.
    skillsOf(this.config);
    await this.agents.listTools();
    await this.saveAgentFiles(this.config);
  }

  async saveAgentFiles(config: Config): Promise<void> {
    const files = childrenFirst(readAgentFiles(config));
    const names = files.map(({ definition }) => definition.name);
    for (const { file, definition } of files) {
      await this.agents.save(CONFIG, definition, undefined, names).catch((error: unknown) => {
        throw error instanceof BelayError && error.errors ? refuseFile(file, error.errors) : error;
      });
    }
  }
}
