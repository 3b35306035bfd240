import { Approval, ApprovalCounts, ApprovalsQuery, Decision } from '../approvals.ts';
import { pageSchema } from '../paging.ts';
import { WaitQuery } from '../runs.ts';
import { DeliveriesQuery, WebhookDelivery } from '../webhooks.ts';
import { ADMIN, ofAgents, READS, READS_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const APPROVAL_ROUTES = routesOf('approval-service', {
  'GET /v1/approvals': {
    id: 'listApprovals',
    summary: 'List approvals',
    ...READS_AGENTS,
    query: ApprovalsQuery,
    answer: pageSchema(Approval),
  },
  'GET /v1/approval-counts': {
    id: 'countApprovals',
    summary: 'Count the pending approvals',
    ...READS_AGENTS,
    answer: ApprovalCounts,
  },
  'GET /v1/approvals/:id': {
    id: 'getApproval',
    summary: 'Read an approval',
    ...READS_AGENTS,
    query: WaitQuery,
    answer: Approval,
  },
  'POST /v1/approvals/:id/decision': {
    id: 'decideApproval',
    summary: 'Decide an approval',
    ...ofAgents('approver'),
    body: Decision,
    answer: Approval,
  },
  'GET /v1/webhook-deliveries': {
    id: 'listWebhookDeliveries',
    summary: 'List webhook deliveries',
    ...READS,
    query: DeliveriesQuery,
    answer: pageSchema(WebhookDelivery),
  },
  'POST /v1/webhook-deliveries/:id/retry': {
    id: 'retryWebhookDelivery',
    summary: 'Repeat a delivery',
    ...ADMIN,
    answer: WebhookDelivery,
  },
});
