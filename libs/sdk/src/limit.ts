/** Lets so many tasks run at a time, and the others in their order. p-limit has no CommonJS build, which Jest needs. */
export function limitTo(most: number): <Result>(task: () => Promise<Result>) => Promise<Result> {
  const waiting = new Set<() => void>();
  let running = 0;
  return async (task) => {
    if (running < most) running++;
    else await new Promise<void>((go) => waiting.add(go));
    try {
      return await task();
    } finally {
      const [next] = waiting;
      if (next && waiting.delete(next)) next();
      else running--;
    }
  };
}
