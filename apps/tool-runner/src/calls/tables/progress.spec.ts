import { claim, heartbeat, run, table } from './steps.mjs';

const reports = (progress, lease) => ({ ...heartbeat(lease), progress });
const told = (number, progress) => ({
  owes: [{ type: 'tool.notice', number, notice: { kind: 'progress', progress } }],
});
const claimed = [run(), claim()];

table("a worker's progress", {
  'goes to the run, once however often it comes': {
    given: claimed,
    when: reports('half'),
    then: told(1, 'half'),
    twice: told(1, 'half'),
  },
  'replaces the last': {
    given: [claimed, reports('half')],
    when: reports('most'),
    then: told(2, 'most'),
    twice: told(2, 'most'),
  },
  'is not heard without the lease': {
    given: claimed,
    when: reports('half', 'another'),
    then: { records: [], owes: [] },
  },
});
