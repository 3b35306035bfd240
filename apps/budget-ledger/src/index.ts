export { BudgetLedgerModule } from './budget-ledger.module.ts';
export { Ledger } from './holds/ledger.ts';
export { SpendProjection } from './spend/spend-projection.ts';
export { SpendReport } from './spend/spend-report.ts';
