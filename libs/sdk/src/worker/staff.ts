import type { Tool } from '../tool.ts';
import type { Worker, WorkerOptions } from './worker.ts';

type Post = Pick<WorkerOptions, 'draft'> & { tools: Tool[]; agents: string[] };

/** The workers of a program's agents. Each claims only for agents that have all of its tools. */
export class Staff {
  private readonly posts = new Map<Post, Worker>();

  constructor(
    private readonly hire: (post: Post) => Worker,
    private readonly retire: (worker: Worker) => void,
  ) {}

  /** Serves these tools for these agents: with a `draft`, only for the runs that carry it. */
  cover({ tools, agents, draft }: Post): void {
    const uncovered = new Set(tools);
    for (const post of this.posts.keys()) {
      if (post.draft === draft && agents.every((agent) => post.agents.includes(agent)))
        for (const tool of post.tools) uncovered.delete(tool);
    }
    for (const [post, worker] of [...this.posts]) {
      if (post.draft !== draft || !post.tools.every((tool) => uncovered.has(tool))) continue;
      for (const tool of post.tools) uncovered.delete(tool);
      this.posts.delete(post);
      this.retire(worker);
      this.open({ ...post, agents: [...new Set([...post.agents, ...agents])] });
    }
    if (uncovered.size > 0) this.open({ tools: [...uncovered], agents, draft });
  }

  private open(post: Post): void {
    this.posts.set(post, this.hire(post));
  }
}
