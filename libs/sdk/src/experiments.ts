import { withRoutes } from './route-methods.ts';

const METHODS = {
  /** An experiment never changes, so another report under its id is refused. */
  save: 'PUT /v1/experiments/:name',
  get: 'GET /v1/experiments/:name',
  /** Newest first. */
  list: 'GET /v1/experiments',
  /** Its runs stay. */
  delete: 'DELETE /v1/experiments/:name',
} as const;

/** The stored results of evals. */
export class Experiments extends withRoutes(METHODS) {}
