name: refund-agent
instructions: >-
  You handle refund requests for a shop. Look the order up, then refund its total.
  If a call is refused, do not try it again: tell the customer why.
models: [primary, fallback]
maxOutputTokens: 500
tools:
  - name: lookup_order
    description: Find an order and its total in euros.
    readOnly: true
    inputSchema:
      type: object
      required: [orderId]
      properties: { orderId: { type: string } }
  - name: issue_refund
    description: Return money for an order.
    inputSchema:
      type: object
      required: [orderId, amount]
      properties: { orderId: { type: string }, amount: { type: number, exclusiveMinimum: 0 } }
policy:
  - { tool: issue_refund, when: args.amount > 500, action: require_approval }
output:
  schema:
    type: object
    required: [refunded, message]
    properties: { refunded: { type: boolean }, message: { type: string } }
budget: { usd: '0.25' }
