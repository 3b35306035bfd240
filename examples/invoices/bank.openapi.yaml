openapi: 3.1.0
info: { title: Bank, version: '1' }
paths:
  /payments:
    post:
      operationId: pay
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { invoice: { type: string }, euros: { type: number } }
              required: [invoice, euros]
      responses:
        '200': { description: The payment. }
