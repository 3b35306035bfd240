# npm run generate writes this from libs/messages/src/services.ts.
gateway: { topics: [], secrets: signIn }
orchestrator: { topics: [batches, erasures, listings, runs, schedules, tasks, threads] }
llm-router: { topics: [models], secrets: providers, internet: true, drains: true }
contract-validator: { topics: [contracts] }
approval-service: { topics: [approvals, notices], secrets: webhooks, internet: [webhooks] }
budget-ledger: { topics: [ledger] }
tool-runner:
  {
    topics: [code, tools],
    secrets: tools,
    internet: [mcpServers, httpTools, skills],
    writesFiles: true,
  }
knowledge: { topics: [knowledge], secrets: knowledge, internet: [knowledge] }
trace-collector: { topics: [audit, traces], secrets: traces }
