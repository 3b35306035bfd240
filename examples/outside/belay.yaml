# Without a key or BELAY_MODEL, the model `auto` is this script.
models:
  scripted:
    provider: scripted
    price: { inputPerMillion: '3', outputPerMillion: '15' }
    script:
      - { when: Refunded 400 euros, text: We could refund 400 euros. }
      - { when: Refunded, text: Your refund is on its way. }
      - { when: '"error"', text: We could not do that. }
      - { when: Refund me, calls: [{ tool: refund, arguments: { amount: 4000 } }] }
agents: [support.yaml]
