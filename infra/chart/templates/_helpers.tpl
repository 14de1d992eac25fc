{{- define "sluice.labels" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The enabled functions' values, by name. */}}
{{- define "sluice.functions" -}}
{{- $enabled := dict }}
{{- range $name, $function := .Values.functions }}
{{- if $function.enabled }}{{ $_ := set $enabled $name $function }}{{ end }}
{{- end }}
{{- if not $enabled }}{{ fail "enable at least one of the functions" }}{{ end }}
{{- toJson $enabled }}
{{- end }}

{{/* The bridge's and the enabled functions' values, by name. */}}
{{- define "sluice.parts" -}}
{{- set (include "sluice.functions" . | fromJson) "watch-bridge" .Values.bridge | toJson }}
{{- end }}

{{/* The name of the Deployment and ServiceAccount that run a part. Takes the root and the part's name. */}}
{{- define "sluice.host" -}}
{{- $root := first . }}
{{- $root.Release.Name }}{{ if ne $root.Values.mode "embedded" }}-{{ last . }}{{ end }}
{{- end }}

{{/* Who holds a part's roles. Takes the root and the part's name. */}}
{{- define "sluice.subject" -}}
{{- $root := first . }}
{{- if and (eq $root.Values.mode "lambda") (ne (last .) "watch-bridge") -}}
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: sluice:{{ last . }}
{{- else -}}
- kind: ServiceAccount
  name: {{ include "sluice.host" . | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
{{- end }}

{{/* A ClusterRole, bound everywhere or in the given namespaces. Takes root, part, name, rules and namespaces. */}}
{{- define "sluice.grant" }}
{{- $name := printf "%s:%s:%s" .root.Release.Namespace .root.Release.Name .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  labels: {{- include "sluice.labels" .root | nindent 4 }}
rules: {{- toYaml .rules | nindent 2 }}
{{- range $namespace := .namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not $namespace }}Cluster{{ end }}RoleBinding
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "sluice.labels" $.root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name | quote }}
subjects: {{- include "sluice.subject" (list $.root $.part) | nindent 2 }}
{{- end }}
{{- end }}
