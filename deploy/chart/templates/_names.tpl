{{/* Short enough for the longest service's name to follow it. */}}
{{- define "belay.name" -}}
{{- $name := ternary .Release.Name (printf "%s-belay" .Release.Name) (contains "belay" .Release.Name) -}}
{{- $name | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "belay.selector" -}}
app.kubernetes.io/name: belay
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "belay.labels" -}}
{{ include "belay.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Each Deployment by its name: the services that it runs, what their manifests ask for, and its settings. */}}
{{- define "belay.components" -}}
{{- $components := dict -}}
{{- range $service, $manifest := .Files.Get "files/services.yaml" | fromYaml -}}
  {{- $name := ternary "all" $service (eq $.Values.layout "single") -}}
  {{- $soFar := get $components $name | default (dict "runs" list "topics" list "manifests" list) -}}
  {{- $settings := mergeOverwrite (deepCopy $.Values.defaults) (get $.Values.services $name | default dict) -}}
  {{- $_ := set $settings "runs" (append $soFar.runs $service) -}}
  {{- $_ = set $settings "topics" (concat $soFar.topics $manifest.topics | default list) -}}
  {{- $_ = set $settings "manifests" (append $soFar.manifests $manifest) -}}
  {{- $_ = set $components $name $settings -}}
{{- end -}}
{{- range $name, $_ := .Values.services -}}
  {{- if not (hasKey $components $name) -}}
    {{- fail (printf "services.%s: The %s layout has no such Deployment. Use one of: %s." $name $.Values.layout (keys $components | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- toJson $components -}}
{{- end -}}

{{- define "belay.config" -}}
{{- if kindIs "string" .Values.config }}{{ .Values.config }}{{ else }}{{ toYaml .Values.config }}{{ end -}}
{{- end -}}
