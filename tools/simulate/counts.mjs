// Prints what one run costs in messages, writes and bytes. docs/reference/performance.md describes it.
import 'reflect-metadata';
import { countRun, RUNS } from '../../libs/runtime/dist/simulation/counts.js';

const HEADINGS = {
  messages: 'Messages',
  writes: 'Row writes',
  alarmsCleared: 'Alarms cleared',
  writesInSeries: 'Writes in series',
  tripsInSeries: 'Trips in series',
  bytesSent: 'Bytes sent',
  bytesStored: 'Bytes stored',
  content: 'Bytes of content',
};

for (const name of Object.keys(RUNS)) {
  const counts = await countRun(name);
  console.log(`\nThe ${name} run`);
  for (const [key, heading] of Object.entries(HEADINGS)) {
    const parts = Object.entries(counts[key]).sort(([, a], [, b]) => b - a);
    const total = parts.length > 0 ? parts.reduce((sum, [, n]) => sum + n, 0) : counts[key];
    const detail = parts.map((part) => part.join(' ')).join(', ');
    console.log(`  ${heading.padEnd(18)}${String(total).padStart(8)}  ${detail}`.trimEnd());
  }
}
