import { z } from 'zod';
import { JsonObject } from '../../parsing.ts';
import { Action, ActionsQuery, AuditQuery, AuditRecord, Erasure, ExportQuery } from '../audit.ts';
import { Experiment, ExperimentReport, ListedExperiment } from '../experiments.ts';
import { ListQuery, pageSchema } from '../paging.ts';
import { Trace, TraceQuery } from '../reports.ts';
import { ADMIN, AUDITS, READS_AGENTS, READS_RUNS, WRITES_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const RECORD_ROUTES = routesOf('trace-collector', {
  'GET /v1/runs/:id/trace': {
    id: 'getTrace',
    summary: "Read a run's trace",
    ...READS_RUNS,
    query: TraceQuery,
    answer: z.union([Trace, JsonObject.describe('OTLP/JSON, or an ATIF trajectory.')]),
  },
  'GET /v1/experiments': {
    id: 'listExperiments',
    summary: 'List experiments',
    ...READS_AGENTS,
    query: ListQuery,
    answer: pageSchema(ListedExperiment),
  },
  'PUT /v1/experiments/:name': {
    id: 'saveExperiment',
    summary: "Store an experiment's results",
    ...WRITES_AGENTS,
    body: ExperimentReport,
    answer: Experiment,
  },
  'GET /v1/experiments/:name': {
    id: 'getExperiment',
    summary: 'Read an experiment',
    ...READS_AGENTS,
    answer: Experiment,
  },
  'DELETE /v1/experiments/:name': {
    id: 'deleteExperiment',
    summary: 'Delete an experiment',
    ...WRITES_AGENTS,
    answer: ListedExperiment,
  },
  'GET /v1/audit': {
    id: 'listAuditRecords',
    summary: 'List audit records',
    ...AUDITS,
    query: AuditQuery,
    answer: pageSchema(AuditRecord),
  },
  'GET /v1/audit/actions': {
    id: 'listActions',
    summary: 'List tool calls for finance',
    ...AUDITS,
    query: ActionsQuery,
    answer: pageSchema(Action),
    also: 'text/csv',
  },
  'GET /v1/audit/export': {
    id: 'exportAudit',
    summary: 'Export the signed audit chain',
    ...AUDITS,
    query: ExportQuery,
    answer: z.string().describe('JSON Lines.'),
    only: 'application/x-ndjson',
  },
  'GET /v1/audit/key': {
    id: 'getAuditKey',
    summary: 'Read the public key that checks an export',
    ...AUDITS,
    answer: z.object({ publicKey: z.string() }),
  },
  'POST /v1/audit/erase': {
    id: 'eraseAudit',
    summary: "Erase the content of a run's audit records",
    ...ADMIN,
    body: Erasure,
    answer: z.object({ erased: z.int() }),
  },
});
