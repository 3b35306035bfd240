import { backups } from './backups.ts';
import { batches } from './batches.ts';
import { deadLetters } from './dead-letters.ts';
import { erasures } from './erasures.ts';
import { storedBackups } from './fixtures.ts';
import { metrics } from './metrics.ts';
import { quotas } from './quotas.ts';
import { republishing } from './republishing.ts';
import { schedules } from './schedules.ts';
import { sizes } from './sizes.ts';

export const OPERATIONS = [
  deadLetters,
  metrics,
  schedules,
  quotas,
  republishing,
  erasures,
  batches,
  backups,
  sizes,
  storedBackups,
];

/** Only `npm run test:full` repeats these on the cluster. */
export const SLOW_OPERATIONS = [metrics, quotas, sizes];
