export const SCENARIOS = {
  throughput: { modelMs: 0, inFlight: 200, seconds: 15 },
  latency: { modelMs: 0, inFlight: 1, warmUpInFlight: 20, seconds: 10 },
  slow: { modelMs: 1000, inFlight: 2000, seconds: 30 },
  long: { workload: 'long', modelMs: 0, inFlight: 50, seconds: 20 },
  soak: { modelMs: 0, inFlight: 200, seconds: 1200 },
};

export const WARM_UP_SECONDS = 10;
