openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /orders/{id}/refunds:
    post:
      operationId: refund
      summary: Pays money back for an order.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [amount], properties: { amount: { type: number } } }
