{{- with .Values.keda }}
{{- if .enabled }}
{{- if ne $.Values.mode "queues" }}{{ fail "keda.enabled needs mode: queues" }}{{ end }}
{{- $keda := . }}
{{- if not .authenticationRef }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $.Release.Name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  podIdentity:
    provider: aws
{{- end }}
{{- range $function, $values := include "sluice.functions" $ | fromJson }}
{{- $url := required (printf "functions.%s.queueUrl is required in queues mode" $function) $values.queueUrl }}
{{- $region := $keda.region | default (regexFind "\\.[a-z]+(-[a-z]+)+-[0-9]+\\." $url | trimAll ".") }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "sluice.host" (list $ $function) | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "sluice.host" (list $ $function) | quote }}
  minReplicaCount: {{ $keda.minReplicas }}
  maxReplicaCount: {{ $keda.maxReplicas }}
  triggers:
    - type: aws-sqs-queue
      authenticationRef: {{- $keda.authenticationRef | default (dict "name" $.Release.Name) | toYaml | nindent 8 }}
      metadata:
        queueURL: {{ $url | quote }}
        queueLength: {{ $keda.queueLength | quote }}
        awsRegion: {{ required "keda.region is required when the queue URLs name no region" $region | quote }}
        {{- if not (contains ".amazonaws.com" $url) }}
        awsEndpoint: {{ regexFind "^https?://[^/]+" $url | quote }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
