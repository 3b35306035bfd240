strategies:
  vote: ./vote.strategy.mjs

# Without a key or BELAY_MODEL, the model `auto` is this script. It says the first line whose
# `when` is in the latest message. A critic, a planner or a voter reads the whole conversation as
# one message, so their lines come first.
models:
  scripted:
    provider: scripted
    price: { inputPerMillion: '3', outputPerMillion: '15' }
    script:
      # own-strategy
      - { when: spider, text: '8' }

      # long-thread
      - { when: Write the summary, text: Ana has learnt to greet and to count. }
      - when: Give me lesson
        text: Say "bom dia" until noon, "boa tarde" until dusk and "boa noite" after that. Then count from um to dez.

      # reflexion
      - { when: We have paid back, text: '{"verdict": "pass", "critique": "It does."}' }
      - { when: Review the last, text: '{"verdict": "fail", "critique": "Name the amount."}' }
      - { when: Name the amount, text: We have paid back your 25 euros. }
      - { when: Paid back, text: Done. }
      - { when: vase, calls: [{ tool: refund, arguments: { amount: 25 } }] }

      # plan-execute
      - { when: Plan what is left, text: '{"steps": ["Book the bus"]}' }
      - { when: Plan the answer, text: '{"steps": ["Book the train"]}' }
      - { when: Book the train, calls: [{ tool: book, arguments: { by: train } }] }
      - { when: sold out, text: 'REPLAN: the train is full.' }
      - { when: Book the bus, calls: [{ tool: book, arguments: { by: bus } }] }
      - { when: Seat 12, text: It is booked. }
      - { when: final answer, text: 'You go by bus, in seat 12.' }

      # react
      - { when: degrees, text: Lisbon is warmer. }
      - when: Berlin or Lisbon
        calls:
          - { tool: weather, arguments: { city: Berlin } }
          - { tool: weather, arguments: { city: Lisbon } }

      # code-act
      - when: 30 days late
        calls:
          - tool: belay_run_code
            arguments:
              code: |
                const late = (await tools.invoices({})).filter(({ daysLate }) => daysLate > 30);
                await Promise.all(late.map(({ id, euros }) => tools.remind({ id, euros })));
                const euros = late.reduce((sum, invoice) => sum + invoice.euros, 0);
                return { reminded: late.map(({ id }) => id), euros };

      # waiting
      - {
          when: blue shirt,
          calls: [{ tool: belay_ask_user, arguments: { question: Which size? } }],
        }
      - { when: medium, calls: [{ tool: belay_wait_for_event, arguments: { name: paid } }] }
      - { when: R-7, text: 'Your shirt is on its way, with receipt R-7.' }

      # team
      - { when: deposit, calls: [{ tool: payments, arguments: { input: Send 700 euros. } }] }
      - { when: Send 700, calls: [{ tool: transfer, arguments: { euros: 700 } }] }
      - { when: Transferred, text: The money is sent. }
      - { when: money is sent, text: You will have it tomorrow. }

      # workflow, batch and ticket.yaml
      - { when: first day, text: '{"covered": true}' }
      - { when: glove, text: '{"covered": false}' }
      - { when: love, text: '{"choice": "happy"}' }
      - { when: customer happy, text: '{"choice": "unhappy"}' }

      # debate
      - { when: sleep through, text: '{"winner": "against"}' }
      - { when: rolled back, text: Nobody rolls back what they sleep through. }
      - { when: '"side":"against"', text: Nobody is there on Saturday. }
      - { when: '"said":[]', text: Small releases are safe on any day. }
      - { when: '"side":"for"', text: A bad one is rolled back in a minute. }
      - { when: Fridays, text: '{"winner": "open"}' }

      # consensus
      - { when: finance, text: '{"agrees": false}' }
      - { when: returns be free, text: '{"agrees": true}' }

# A cap in dollars needs a price, and a model on your own machine has no list price.
providers:
  llamacpp: &free { price: { inputPerMillion: '0', outputPerMillion: '0' } }
  lmstudio: *free
  vllm: *free
