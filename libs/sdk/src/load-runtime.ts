/** The one place where the SDK reaches the services, so that a client or a worker loads none of them. */
export function loadRuntime(): Promise<typeof import('@belay/runtime')> {
  return import('@belay/runtime');
}
