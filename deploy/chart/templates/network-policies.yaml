{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $release := include "belay.name" . }}
{{- $config := include "belay.config" . | fromYaml }}
{{- $kafkaPorts := list }}
{{- range .Values.kafka.brokers }}
{{- $kafkaPorts = append $kafkaPorts (dict "port" (splitList ":" . | last | int)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $release }}
  labels: {{- include "belay.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "belay.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $policy.scrapers }}
  ingress:
    - from: {{ toJson . }}
      ports: [{ port: 9464 }]
  {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: {{ uniq $kafkaPorts | toJson }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- range $name, $_ := include "belay.components" . | fromJson }}
{{- /* Each service checks tokens itself, and so fetches the issuer's keys. */}}
{{- $callsOut := $config.oidc }}
{{- range .manifests }}
{{- if kindIs "slice" .internet }}
{{- range .internet }}{{ $callsOut = or $callsOut (get $config .) }}{{ end }}
{{- else }}
{{- $callsOut = or $callsOut .internet }}
{{- end }}
{{- end }}
{{- $env := .env | default dict }}
{{- $collectors := list (or $env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT $env.OTEL_EXPORTER_OTLP_ENDPOINT) $env.OTEL_EXPORTER_ZIPKIN_ENDPOINT }}
{{- if has "trace-collector" .runs }}
{{- range ($config.traces | default dict).exporters }}
{{- $collectors = append $collectors (or .url .baseUrl) }}
{{- end }}
{{- end }}
{{- $exportPorts := list }}
{{- range compact $collectors }}
{{- $host := regexReplaceAll "^\\w+://" . "" | splitList "/" | first }}
{{- $port := regexFind ":[0-9]+$" $host | trimPrefix ":" | default (ternary 80 443 (hasPrefix "http://" .)) }}
{{- $exportPorts = append $exportPorts (dict "port" (int $port)) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $release }}-{{ $name }}
  labels: {{- include "belay.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "belay.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 7420 }]
      {{- if not (has "gateway" .runs) }}
      from:
        - podSelector:
            matchLabels:
              {{- include "belay.selector" $ | nindent 14 }}
              app.kubernetes.io/component: gateway
      {{- else if $policy.clients }}
      from: {{ toJson $policy.clients }}
      {{- end }}
  egress:
    {{- if eq $name "gateway" }}
    - ports: [{ port: 7420 }]
      to:
        - podSelector:
            matchLabels: {{- include "belay.selector" $ | nindent 14 }}
    {{- end }}
    {{- with $exportPorts }}
    - ports: {{ uniq . | toJson }}
    {{- end }}
    {{- if $callsOut }}
    {{- range $policy.internet }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
