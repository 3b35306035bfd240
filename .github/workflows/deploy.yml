# All that needs a Docker engine, and the checks that do not.
name: Deploy

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  testcontainers:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: npm run lint
      - run: npm run test:full
        env:
          BELAY_SERVERS: containers

  check-deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: npm run check-deploy
      - name: Test the alert rules
        run: >-
          docker run --rm --volume "$PWD/deploy:/deploy:ro" --entrypoint promtool
          prom/prometheus:v2.42.0 test rules /deploy/alerts.test.yaml

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: echo "BELAY_ADMIN_KEY=$(openssl rand -hex 24)" >> "$GITHUB_ENV"
      - run: docker compose up --build --wait --wait-timeout 300
      - run: deploy/trial/refund.sh
      - if: failure()
        run: docker compose logs

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        layout: [split, single]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
      - name: Build the image
        run: |
          docker build --tag belay:0.1.0 .
          kind load docker-image belay:0.1.0
      - name: Start Kafka and MongoDB
        run: |
          kubectl create namespace belay
          kubectl label namespace belay pod-security.kubernetes.io/enforce=restricted
          kubectl config set-context --current --namespace belay
          kubectl apply --filename deploy/trial/servers.yaml
          kubectl wait --for condition=Available deployment --all --timeout 5m
      - name: Install the chart
        env:
          LAYOUT: ${{ matrix.layout }}
        run: |
          key=$(openssl rand -hex 24)
          echo "BELAY_ADMIN_KEY=$key" >> "$GITHUB_ENV"
          kubectl create secret generic belay --from-literal BELAY_ADMIN_KEY="$key" \
            --from-literal BELAY_MONGO_URL=mongodb://mongo:27017/belay
          helm install belay deploy/chart --wait --timeout 10m --set layout="$LAYOUT" \
            --set defaults.replicas=1 \
            --set-file config=examples/refund-agent/belay.yaml \
            --set-file 'files.refund-agent\.yaml=examples/refund-agent/refund-agent.yaml'
      - name: Roll an upgrade
        run: |
          helm upgrade belay deploy/chart --wait --timeout 10m --reset-then-reuse-values \
            --set defaults.env.BELAY_LOG_LEVEL=debug
          # A forwarded port stays with one pod, which must not be an old one on its way out.
          sleep 45
      - name: Refund an order
        run: |
          kubectl port-forward service/belay 7420 &
          deploy/trial/refund.sh
      - name: Check the optional resources against their definitions
        run: |
          kubectl create --filename https://github.com/kedacore/keda/releases/download/v2.17.0/keda-2.17.0-crds.yaml
          kubectl create --filename https://github.com/prometheus-operator/prometheus-operator/releases/download/v0.85.0/stripped-down-crds.yaml
          kubectl wait --for condition=Established crd --all
          helm template optional deploy/chart \
            --set autoscaling.enabled=true,monitoring.podMonitor=true,monitoring.alerts=true \
            --set kafka.sasl.mechanism=SCRAM-SHA-512,kafka.sasl.secret=kafka-user |
            kubectl apply --dry-run=server --validate=strict --filename -
      - if: failure()
        run: |
          kubectl describe pods
          kubectl logs --selector app.kubernetes.io/instance=belay --prefix --tail 100
