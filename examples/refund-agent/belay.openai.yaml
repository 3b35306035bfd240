# For `npm start` with OPENAI_API_KEY set. Check the prices against your own contract.
models:
  primary:
    provider: openai
    model: gpt-4o
    price: { inputPerMillion: '2.50', outputPerMillion: '10.00', cachedInputPerMillion: '1.25' }
  fallback:
    provider: openai
    model: gpt-4o-mini
    price: { inputPerMillion: '0.15', outputPerMillion: '0.60', cachedInputPerMillion: '0.075' }
agents: [refund-agent.yaml]
