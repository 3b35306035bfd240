# Belay on one machine, with a container for each service. See docs/operations/deploy.md.
name: belay

x-environment: &environment
  BELAY_KAFKA_BROKERS: kafka:9092
  BELAY_MONGO_URL: mongodb://mongo:27017/belay
  BELAY_CONFIG: /etc/belay/${BELAY_CONFIG_NAME:-belay.yaml}
  BELAY_MODEL: ${BELAY_MODEL:-}
  BELAY_METRICS_PORT: '9464'

x-service: &service
  build: .
  environment: *environment
  volumes:
    - ${BELAY_CONFIG_FOLDER:-./examples/refund-agent}:/etc/belay:ro
  depends_on:
    kafka: { condition: service_healthy }
    mongo: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:7420/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
    interval: 10s
    start_period: 2m
  restart: unless-stopped
  # Process 1 ignores SIGTERM until it has a handler, as a service does while it waits for Kafka.
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  stop_grace_period: 30s

services:
  # npm run generate writes this part from libs/messages/src/services.ts.
  gateway:
    <<: *service
    command: [serve, gateway]
    env_file: [{ path: sign-in.env, required: false }]
    ports: ['127.0.0.1:${BELAY_PORT:-7420}:7420']
    environment:
      <<: *environment
      BELAY_ADMIN_KEY: ${BELAY_ADMIN_KEY:?Set it to a long random key, here or in the file .env}
      BELAY_ORCHESTRATOR_URL: http://orchestrator:7420
      BELAY_LLM_ROUTER_URL: http://llm-router:7420
      BELAY_CONTRACT_VALIDATOR_URL: http://contract-validator:7420
      BELAY_APPROVAL_SERVICE_URL: http://approval-service:7420
      BELAY_BUDGET_LEDGER_URL: http://budget-ledger:7420
      BELAY_TOOL_RUNNER_URL: http://tool-runner:7420
      BELAY_KNOWLEDGE_URL: http://knowledge:7420
      BELAY_TRACE_COLLECTOR_URL: http://trace-collector:7420

  orchestrator:
    <<: *service
    command: [serve, orchestrator]

  llm-router:
    <<: *service
    command: [serve, llm-router]
    env_file: [{ path: providers.env, required: false }]
    # Open calls get 600 s to finish.
    stop_grace_period: 630s

  contract-validator:
    <<: *service
    command: [serve, contract-validator]

  approval-service:
    <<: *service
    command: [serve, approval-service]
    env_file: [{ path: webhooks.env, required: false }]

  budget-ledger:
    <<: *service
    command: [serve, budget-ledger]

  tool-runner:
    <<: *service
    command: [serve, tool-runner]
    env_file: [{ path: tools.env, required: false }]
    tmpfs: [/tmp]

  knowledge:
    <<: *service
    command: [serve, knowledge]
    env_file: [{ path: knowledge.env, required: false }]

  trace-collector:
    <<: *service
    command: [serve, trace-collector]
    env_file: [{ path: traces.env, required: false }]

  # The generated part ends here.

  # Neither server has a password, so neither publishes a port.
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: '1'
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1'
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0'
    volumes: ['kafka:/var/lib/kafka/data']
    healthcheck:
      test: [CMD, bash, -c, '</dev/tcp/127.0.0.1/9092']
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  # A replica set of one, since a standalone server shows a write that a crash can still take back.
  mongo:
    image: mongo:${BELAY_MONGO_TAG:-8.3}
    command: [mongod, --replSet=belay, --bind_ip_all]
    # By this it knows itself as the set's member.
    hostname: mongo
    environment:
      # The image turns on its allocator's per-CPU caches, with which MongoDB 8 refuses Linux 6.19 to 7.0.13.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    # It does not raise an engine's soft limit itself.
    ulimits: { nofile: 64000 }
    volumes: ['mongo:/data/db']
    healthcheck:
      # It also founds the set, on a new volume or on that of a standalone server.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - |
          const { setName, isWritablePrimary } = db.hello();
          if (!setName) rs.initiate({ _id: 'belay', members: [{ _id: 0, host: 'mongo:27017' }] });
          quit(isWritablePrimary ? 0 : 1);
      interval: 10s
      start_period: 2m
    restart: unless-stopped

volumes:
  kafka:
  mongo:
