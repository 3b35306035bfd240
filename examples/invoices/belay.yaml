httpTools:
  bank: { openapi: bank.openapi.yaml, baseUrl: '${BANK_URL}', tools: [pay], idempotent: [pay] }

models:
  scripted:
    provider: scripted
    price: { inputPerMillion: '3', outputPerMillion: '15' }
    script:
      - { when: forklift, text: '{"euros": 12000}' }
      - { text: '{"euros": 80}' }
