# For `npm start` with OPENAI_API_KEY set. Both models have a list price.
models:
  primary:
    provider: openai
    model: gpt-6-luna
  fallback:
    provider: openai
    model: gpt-5.4-mini
agents: [refund-agent.yaml]
