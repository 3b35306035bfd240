{{- $release := include "belay.name" . }}
{{- $components := include "belay.components" . | fromJson }}
{{- range $name, $settings := $components }}
{{- $context := dict "root" $ "settings" $settings }}
{{- $secrets := list }}
{{- $drains := false }}
{{- $writesFiles := false }}
{{- range .manifests }}
{{- $secrets = append $secrets (get $.Values.secrets (.secrets | default "")) }}
{{- $drains = or .drains $drains }}
{{- $writesFiles = or .writesFiles $writesFiles }}
{{- end }}
{{- $providers := ternary $.Values.secrets.providers "" (has "llm-router" .runs) }}
{{- $audit := ternary $.Values.secrets.audit "" (has "trace-collector" .runs) }}
{{- $mounted := dict "providers" $providers "audit" $audit "mongo" $.Values.secrets.mongoTls }}
{{- $mounted = merge $mounted (include "belay.kafkaSecrets" $.Values.kafka | fromJson) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $release }}-{{ $name }}
  labels:
    {{- include "belay.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
spec:
  {{- if not (and $.Values.autoscaling.enabled .topics) }}
  replicas: {{ .replicas }}
  {{- end }}
  minReadySeconds: 5
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "belay.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels:
        {{- include "belay.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name }}
      annotations:
        # A service reads its config once, so a new one must roll the pods.
        checksum/config: {{ list $.Values.config $.Values.files | toJson | sha256sum | quote }}
        {{- with .podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "belay.pod" $context | nindent 6 }}
      terminationGracePeriodSeconds: {{ add 30 (ternary $.Values.drainSeconds 0 $drains) }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "belay.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $name }}
      containers:
        - {{ include "belay.container" $context | nindent 10 | trim }}
          args: [serve, {{ $name }}]
          ports:
            - { name: http, containerPort: 7420 }
            - { name: metrics, containerPort: 9464 }
          envFrom:
            {{- range compact $secrets }}
            - secretRef: { name: {{ . | quote }} }
            {{- end }}
          env:
            {{- include "belay.kafkaEnv" $.Values.kafka | nindent 12 }}
            - name: BELAY_MONGO_URL
              valueFrom: { secretKeyRef: { name: {{ $.Values.secrets.core | quote }}, key: BELAY_MONGO_URL } }
            - { name: BELAY_METRICS_PORT, value: '9464' }
            - { name: BELAY_DRAIN_SECONDS, value: {{ $.Values.drainSeconds | quote }} }
            {{- if $.Values.config }}
            - { name: BELAY_CONFIG, value: /etc/belay/belay.yaml }
            {{- end }}
            {{- if $audit }}
            - { name: BELAY_AUDIT_KEY_FILE, value: /secrets/audit/audit.pem }
            {{- end }}
            {{- if has "gateway" .runs }}
            - name: BELAY_ADMIN_KEY
              valueFrom: { secretKeyRef: { name: {{ $.Values.secrets.core | quote }}, key: BELAY_ADMIN_KEY } }
            {{- range $other, $_ := omit $components $name }}
            - name: BELAY_{{ $other | upper | replace "-" "_" }}_URL
              value: http://{{ $release }}-{{ $other }}:7420
            {{- end }}
            {{- end }}
            {{- range $variable, $value := .env }}
            - { name: {{ $variable | quote }}, value: {{ $value | quote }} }
            {{- end }}
          # It does not listen before it has reached Kafka and MongoDB.
          startupProbe:
            httpGet: { port: http, path: /healthz }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { port: http, path: /healthz }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # Its own alone, or one service that is down would take every route out of the gateway.
          readinessProbe:
            httpGet: { port: http, path: '/readyz?only=self' }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Until every node has stopped sending it new connections.
            preStop: { sleep: { seconds: 5 } }
          volumeMounts:
            {{- if $writesFiles }}
            - { name: scratch, mountPath: /tmp }
            {{- end }}
            {{- if $.Values.config }}
            - { name: config, mountPath: /etc/belay, readOnly: true }
            {{- end }}
            {{- include "belay.secretMounts" $mounted | indent 12 }}
      volumes:
        {{- if $writesFiles }}
        - { name: scratch, emptyDir: { sizeLimit: 256Mi } }
        {{- end }}
        {{- if $.Values.config }}
        - { name: config, configMap: { name: {{ $release }}-config } }
        {{- end }}
        {{- include "belay.secretVolumes" $mounted | indent 8 }}
{{- end }}
