/** What must hold before this process takes requests. `/readyz` asks it. */
export class Readiness {
  private readonly checks = new Map<string, () => boolean | Promise<boolean>>();

  require(name: string, check: () => boolean | Promise<boolean>): void {
    this.checks.set(name, check);
  }

  /** The names of the checks that fail. */
  async failing(): Promise<string[]> {
    const passed = await Promise.all([...this.checks.values()].map(async (check) => check()));
    return [...this.checks.keys()].filter((_name, i) => !passed[i]);
  }
}
