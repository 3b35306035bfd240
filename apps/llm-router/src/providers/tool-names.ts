import type { OfferedTool } from '@belay/messages';
import { digest } from '@belay/store';

/** A name that providers accept stays as it is. Any other gets a hash, so `a.b` is not `a_b`. */
export function wireName(tool: string): string {
  if (/^[\w-]{1,64}$/.test(tool)) return tool;
  return `${tool.slice(0, 51).replace(/[^\w-]/g, '_')}_${digest(tool).slice(0, 12)}`;
}

/** None for a name that was never offered, which the gate refuses. */
export function toolNamed(wire: string, tools: OfferedTool[]): OfferedTool | undefined {
  return tools.find(({ name }) => wireName(name) === wire);
}
