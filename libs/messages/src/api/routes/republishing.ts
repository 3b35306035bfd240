import { Republishing, RepublishRequest } from '../republishing.ts';
import { OPERATOR } from './roles.ts';
import { routesOf } from './route.ts';

export const REPUBLISHING_ROUTES = routesOf('orchestrator', {
  'POST /v1/republishing': {
    id: 'republish',
    summary: "Send recent runs' results, spans and audit records again",
    ...OPERATOR,
    body: RepublishRequest,
    answer: Republishing,
  },
  'GET /v1/republishing': {
    id: 'getRepublishing',
    summary: 'Read how far the latest republishing is',
    ...OPERATOR,
    answer: Republishing,
  },
});
