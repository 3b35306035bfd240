import type { Agent } from '../agent.ts';
import { ToolRegistry } from '../registry.ts';
import type { Tool } from '../tool.ts';
import type { Worker, WorkerOptions } from './worker.ts';

/** Which of its agents' calls a worker takes. Without a `draft`, all. */
export type Reach = Pick<WorkerOptions, 'draft' | 'othersAfterSeconds'>;

type Assignment = Reach & { tools: Tool[]; agents?: string[] };

const isSameReach = (one: Reach, other: Reach): boolean =>
  one.draft === other.draft && one.othersAfterSeconds === other.othersAfterSeconds;

/** The workers of a program's agents. Each claims only for agents that have all of its tools. */
export class AgentWorkers {
  private readonly workers = new Map<Assignment, Worker>();
  private readonly toolsByAgent = new Map<string, ToolRegistry>();
  private readonly provided = new ToolRegistry();
  /** Has those of the provided tools that no agent of this program has named. */
  private forAnyAgent: Worker | undefined;

  constructor(
    private readonly start: (assignment: Assignment) => Worker,
    private readonly retire: (worker: Worker) => void,
  ) {}

  /** Serves tools that agents name as data: for every agent, until one of this program's names them. */
  provide(tools: Tool[], namedBy: Agent[]): void {
    this.provided.add(...tools);
    const named = namedBy.flatMap((agent) => this.toolsOf(agent));
    this.serveAnyAgent(tools.filter((tool) => !named.includes(tool)));
  }

  /** It refuses a tool that takes the place of another of that agent's. */
  toolsOf(agent: Agent): Tool[] {
    const named = [...agent.team, agent].flatMap(({ definition }) => definition.tools);
    const tools = new ToolRegistry([
      ...agent.tools,
      ...named.flatMap(({ name }) => this.provided.get(name) ?? []),
    ]);
    this.toolsByAgent.set(
      agent.name,
      (this.toolsByAgent.get(agent.name) ?? new ToolRegistry()).add(...tools),
    );
    return [...tools];
  }

  /** Serves the tools of an agent and its team. */
  cover(agent: Agent, reach: Reach): void {
    const agents = [...agent.team, agent].map(({ name }) => name);
    const uncovered = new Set(this.toolsOf(agent));
    const general = [...(this.forAnyAgent?.tools ?? [])];
    if (general.some((tool) => uncovered.has(tool)))
      this.serveAnyAgent(general.filter((tool) => !uncovered.has(tool)));

    const alike = [...this.workers].filter(([assignment]) => isSameReach(assignment, reach));
    for (const [assignment] of alike)
      if (agents.every((name) => assignment.agents?.includes(name)))
        for (const tool of assignment.tools) uncovered.delete(tool);
    for (const [assignment, worker] of alike) {
      if (!assignment.tools.every((tool) => uncovered.has(tool))) continue;
      for (const tool of assignment.tools) uncovered.delete(tool);
      this.workers.delete(assignment);
      this.retire(worker);
      this.open({ ...assignment, agents: [...new Set([...(assignment.agents ?? []), ...agents])] });
    }
    if (uncovered.size > 0) this.open({ ...reach, tools: [...uncovered], agents });
  }

  private serveAnyAgent(tools: Tool[]): void {
    // At once, since its open claim could take one more call of another program's agent.
    void this.forAnyAgent?.stop();
    this.forAnyAgent = tools.length > 0 ? this.start({ tools }) : undefined;
  }

  private open(assignment: Assignment): void {
    this.workers.set(assignment, this.start(assignment));
  }
}
