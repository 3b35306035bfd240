mcpServers:
  shop: { command: node, args: [shop-server.mjs], readOnly: [find_order] }

skills:
  - { path: skills/*, scripts: [scripts/*] }

# Without a key or BELAY_MODEL, the model `auto` is this script. It cannot see the photo.
models:
  scripted:
    provider: scripted
    script:
      - { when: isMerged, text: You will get your 89 euros back. }
      - { when: 'returned a rain jacket."', text: You returned a rain jacket. }
      - { when: What did I, text: I know of nothing that you returned. }
      - when: Refunded
        calls: [{ tool: belay_remember, arguments: { text: Ana returned a rain jacket. } }]
      - {
          when: '"stdout":"89',
          calls: [{ tool: shop.refund, arguments: { order: A-1, euros: 89 } }],
        }
      - when: scripts/due.mjs
        calls:
          - tool: belay_run_skill_script
            arguments: { skill: refund-amounts, path: scripts/due.mjs, args: ['89', faulty] }
      - {
          when: within 60 days,
          calls: [{ tool: belay_read_skill, arguments: { skill: refund-amounts } }],
        }
