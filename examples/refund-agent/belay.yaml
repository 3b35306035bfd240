# For `npm start` without a provider's key. The prices are made up, so that there is spend to see.
models:
  primary: &scripted
    provider: scripted
    price: { inputPerMillion: '2.50', outputPerMillion: '10.00' }
    script:
      - when: '"refundId"'
        text: '{"refunded": true, "message": "Your refund is on its way."}'
      - when: '"error"'
        text: '{"refunded": false, "message": "We could not refund this order."}'
      - when: '"total":4000'
        calls: [{ tool: issue_refund, arguments: { orderId: A-4000, amount: 4000 } }]
      - when: '"total":25'
        calls: [{ tool: issue_refund, arguments: { orderId: A-25, amount: 25 } }]
      - when: A-4000
        calls: [{ tool: lookup_order, arguments: { orderId: A-4000 } }]
      - when: A-25
        calls: [{ tool: lookup_order, arguments: { orderId: A-25 } }]
      - text: '{"refunded": false, "message": "I know the orders A-25 and A-4000."}'
  fallback: *scripted
agents: [refund-agent.yaml]
