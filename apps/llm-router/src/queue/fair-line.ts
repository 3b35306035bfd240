/** A line in which tenants take turns, however many each has waiting. */
export class FairLine<Waiter extends { tenant: string }> {
  /** In the order of their next turn. */
  private readonly tenants = new Map<string, Set<Waiter>>();

  get isEmpty(): boolean {
    return this.tenants.size === 0;
  }

  add(waiter: Waiter): void {
    this.tenants.set(
      waiter.tenant,
      (this.tenants.get(waiter.tenant) ?? new Set<Waiter>()).add(waiter),
    );
  }

  next(limit = Infinity): Waiter[] {
    const found: Waiter[] = [];
    let lines = [...this.tenants.values()].map((waiters) => waiters.values());
    while (lines.length > 0 && found.length < limit) {
      lines = lines.filter((line) => {
        const { value } = line.next();
        return value !== undefined && found.push(value);
      });
    }
    return found.slice(0, limit);
  }

  /** Says whether it was still waiting. Its tenant goes to the back. */
  remove(waiter: Waiter): boolean {
    const waiters = this.tenants.get(waiter.tenant);
    if (!waiters?.delete(waiter)) return false;
    this.tenants.delete(waiter.tenant);
    if (waiters.size > 0) this.tenants.set(waiter.tenant, waiters);
    return true;
  }
}
