import { ListQuery, pageSchema } from '../paging.ts';
import {
  Schedule,
  ScheduleDefinition,
  SchedulePause,
  ScheduleResume,
  ScheduleTick,
  ScheduleTrigger,
} from '../schedules.ts';
import { READS_AGENTS, WRITES_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const SCHEDULE_ROUTES = routesOf('orchestrator', {
  'GET /v1/schedules': {
    id: 'listSchedules',
    summary: 'List schedules',
    ...READS_AGENTS,
    query: ListQuery,
    answer: pageSchema(Schedule),
  },
  'PUT /v1/schedules/:name': {
    id: 'saveSchedule',
    summary: 'Save a schedule',
    ...WRITES_AGENTS,
    body: ScheduleDefinition,
    answer: Schedule,
    example: { agent: 'support', input: 'Sum up the open tickets.', cron: '0 9 * * MON-FRI' },
  },
  'GET /v1/schedules/:name': {
    id: 'getSchedule',
    summary: 'Read a schedule, with its next and recent ticks',
    ...READS_AGENTS,
    answer: Schedule,
  },
  'DELETE /v1/schedules/:name': {
    id: 'deleteSchedule',
    summary: 'Delete a schedule',
    ...WRITES_AGENTS,
    answer: Schedule,
  },
  'POST /v1/schedules/:name/pause': {
    id: 'pauseSchedule',
    summary: "Stop a schedule's ticks",
    ...WRITES_AGENTS,
    body: SchedulePause.optional(),
    answer: Schedule,
  },
  'POST /v1/schedules/:name/resume': {
    id: 'resumeSchedule',
    summary: 'Let a schedule tick again',
    ...WRITES_AGENTS,
    body: ScheduleResume.optional(),
    answer: Schedule,
  },
  'POST /v1/schedules/:name/trigger': {
    id: 'triggerSchedule',
    summary: "Start a schedule's run now",
    ...WRITES_AGENTS,
    body: ScheduleTrigger.optional(),
    answer: ScheduleTick,
  },
});
