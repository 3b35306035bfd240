# For `npm start` with ANTHROPIC_API_KEY set. Both models have a list price.
models:
  primary:
    provider: anthropic
    model: claude-sonnet-4-6
  fallback:
    provider: anthropic
    model: claude-haiku-4-5
agents: [refund-agent.yaml]
