# docs/operations/deploy.md explains each value.

image:
  repository: belay
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# split: a Deployment for each service. single: one for all of them.
layout: split

# belay.yaml, as a map or as text from --set-file.
config:
# The files beside it, such as agents, by name.
files: {}

# The names of Secrets that you make. The chart holds no secret itself.
secrets:
  # BELAY_MONGO_URL for every service, and BELAY_ADMIN_KEY for the gateway.
  core: belay
  # Each key of these is a variable. Those of providers are also files in /secrets/providers.
  # npm run generate writes this part from libs/messages/src/services.ts.
  signIn: '' # For gateway alone.
  providers: '' # For llm-router alone.
  webhooks: '' # For approval-service alone.
  tools: '' # For tool-runner alone.
  knowledge: '' # For knowledge alone.
  traces: '' # For trace-collector alone.
  # The generated part ends here.
  # For trace-collector alone: audit.pem.
  audit: ''
  # Files in /secrets/mongo, which BELAY_MONGO_URL may name.
  mongoTls: ''

kafka:
  brokers: ['kafka:9092']
  topicPrefix: belay.
  partitions: 6
  # 0 takes the brokers' default.
  replicationFactor: 0
  maxMessageBytes: 8388608
  # In a Job before each install and upgrade.
  createTopics: true
  tls:
    enabled: false
    # With ca.crt.
    caSecret: ''
    # With tls.crt and tls.key.
    clientSecret: ''
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
    mechanism: ''
    # With username and password, which for OAUTHBEARER are the client's id and secret.
    secret: ''
    oauth:
      tokenUrl: ''
      scope: ''
      audience: ''
      extensions: {}
    # For AWS_MSK_IAM.
    awsRegion: ''

# How long a stopping llm-router waits for its open model calls.
drainSeconds: 600

defaults:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  env: {}
  podAnnotations: {}
  serviceAccountName: ''
  nodeSelector: {}
  tolerations: []
  affinity: {}

# What differs from the defaults, by service. The single layout's one service is "all".
services: {}

ingress:
  enabled: false
  className: ''
  host: ''
  tlsSecret: ''
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the gateway. An empty list admits everyone.
  clients: []
  # Who may read the metrics. An empty list admits no one.
  scrapers:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Open to every service, beside DNS and the ports of kafka.brokers.
  egress:
    - ports: [{ port: 27017 }]
  # Open to llm-router, to approval-service when there are webhooks, and to all when there is OIDC.
  internet:
    - ports: [{ port: 443 }]

# Needs KEDA.
autoscaling:
  enabled: false
  # The lag that one replica is meant to bear.
  lagThreshold: 100

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false
  labels: {}
