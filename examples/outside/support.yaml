name: support
models: [auto]
policy:
  - { tool: refund, when: args.amount > 500, action: require_approval }
budget: { usd: '0.25' }
