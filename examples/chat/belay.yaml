allowedOrigins: [http://127.0.0.1:7430]

# Without a key or BELAY_MODEL, the model `auto` is this script.
models:
  scripted:
    provider: scripted
    price: { inputPerMillion: '3', outputPerMillion: '15' }
    accepts: [image, pdf]
    script:
      - { when: '"refunded"', text: The refund is on its way. }
      - { when: still pending, text: That refund is still with our staff. }
      - { when: '"error"', text: No refund was made. }
      - { when: '"shipped"', text: 'Order A-1 left our depot this morning, and arrives tomorrow.' }
      - { when: '4,000', calls: [{ tool: refund, arguments: { order: A-2, amount: 4000 } }] }
      - { when: efund, calls: [{ tool: refund, arguments: { order: A-1, amount: 40 } }] }
      - { when: order, calls: [{ tool: track_order, arguments: { order: A-1 } }] }
      - {
          text: 'I can track an order or refund one. Try "Where is my order?" or "Refund me 4,000 euros."',
        }
