# For `npm start` with OPENAI_API_KEY set. Both models have a list price.
models:
  primary:
    provider: openai
    model: gpt-4o
  fallback:
    provider: openai
    model: gpt-4o-mini
agents: [refund-agent.yaml]
