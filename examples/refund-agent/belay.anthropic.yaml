# For `npm start` with ANTHROPIC_API_KEY set. Check the prices against your own contract.
models:
  primary:
    provider: anthropic
    model: claude-sonnet-4-6
    price: { inputPerMillion: '3.00', outputPerMillion: '15.00' }
  fallback:
    provider: anthropic
    model: claude-haiku-4-5
    price: { inputPerMillion: '1.00', outputPerMillion: '5.00' }
agents: [refund-agent.yaml]
