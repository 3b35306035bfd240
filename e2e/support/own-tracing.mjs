// A user's own SDK, for --import. It prints every span that it is given.
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';

const printer = {
  onStart: () => undefined,
  onEnd: ({ name }) => writeSync(1, `own span: ${name}\n`),
};
new NodeSDK({ spanProcessors: [printer], metricReaders: [], logRecordProcessors: [] }).start();
// NODE_OPTIONS loads this in each thread too, and one of those may end before the process does.
if (isMainThread) process.on('exit', () => trace.getTracer('shop').startSpan('goodbye').end());
