import { SandboxProcess } from './sandbox-process.ts';
import type { Execution, Job, Sandbox } from './sandbox.ts';

const IDLE_MS = 60_000;
const MAX_IDLE = 4;

/**
 * Runs each job in a child process: one of its tenant's that is idle, or else a new one. A loop costs
 * its process, so it must not get another tenant's. The caller bounds how many are busy.
 */
export class ProcessSandbox implements Sandbox {
  private readonly busy = new Set<SandboxProcess>();
  private readonly idle = new Map<SandboxProcess, NodeJS.Timeout>();
  private isClosed = false;

  constructor(private readonly idleMs = IDLE_MS) {}

  async execute(job: Job, tenant = ''): Promise<Execution> {
    if (this.isClosed) throw new Error('The sandbox is closed.');
    const child = this.take(tenant);
    this.busy.add(child);
    try {
      return await child.execute(job);
    } finally {
      this.busy.delete(child);
      if (child.isHealthy)
        this.idle.set(child, setTimeout(() => this.retire(child), this.idleMs).unref());
      for (const oldest of [...this.idle.keys()].slice(0, -MAX_IDLE)) this.retire(oldest);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const child of [...this.busy, ...this.idle.keys()]) this.retire(child);
  }

  /** The one that worked last, so that the others can end. */
  private take(tenant: string): SandboxProcess {
    const child = [...this.idle.keys()].findLast((one) => one.isHealthy && one.tenant === tenant);
    if (!child) return new SandboxProcess(tenant);
    this.leaveIdle(child);
    return child;
  }

  private leaveIdle(child: SandboxProcess): void {
    clearTimeout(this.idle.get(child));
    this.idle.delete(child);
  }

  private retire(child: SandboxProcess): void {
    this.leaveIdle(child);
    child.kill();
  }
}
