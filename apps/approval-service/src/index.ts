export { ApprovalServiceModule } from './approval-service.module.ts';
export { Approvals } from './approvals.ts';
