{{- $functions := include "sluice.functions" . | fromJson }}
{{- $parts := include "sluice.parts" . | fromJson }}
{{- $embedded := eq .Values.mode "embedded" }}

{{- /* The values of each Deployment, by the parts that it runs. */}}
{{- $hosts := $parts }}
{{- if $embedded }}
{{- $hosts = dict (keys $parts | sortAlpha | join ",") (dict "replicas" 1) }}
{{- else if eq .Values.mode "lambda" }}
{{- $hosts = pick $parts "watch-bridge" }}
{{- end }}

{{- range $only, $host := $hosts }}
{{- $name := include "sluice.host" (list $ $only) }}
{{- $component := ternary "all" $only $embedded }}
{{- $bridge := contains "watch-bridge" $only }}

{{- $env := dict "SLUICE_ONLY" $only "SLUICE_LISTEN" "0.0.0.0:8080" "SLUICE_NAMESPACE" $.Release.Namespace }}
{{- $_ := set $env "SLUICE_KUBEBLOCKS_NAMESPACE" $.Values.kubeblocksNamespace }}
{{- $_ := set $env "SLUICE_VELA_NAMESPACE" $.Values.velaNamespace }}
{{- $_ := set $env "SLUICE_SHARED_NAMESPACES" (join "," $.Values.sharedNamespaces) }}
{{- $_ := set $env "SLUICE_WATCH_NAMESPACES" (join "," $.Values.watchNamespaces) }}
{{- range $function, $values := $functions }}
{{- if and $embedded $values.queueUrl }}
{{- fail (printf "functions.%s.queueUrl has no use in embedded mode: set mode to queues or lambda" $function) }}
{{- end }}
{{- if and (not $embedded) (or $bridge (eq $function $only)) }}
{{- $url := required (printf "functions.%s.queueUrl is required in %s mode" $function $.Values.mode) $values.queueUrl }}
{{- $_ := set $env (printf "SLUICE_%s_QUEUE_URL" (upper $function)) $url }}
{{- end }}
{{- if and $values.concurrency (contains $function $only) }}
{{- $_ := set $env (printf "SLUICE_%s_CONCURRENCY" (upper $function)) $values.concurrency }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
  {{- with $host.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  {{- if or $bridge (not $.Values.keda.enabled) }}
  replicas: {{ int $host.replicas }}
  {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "sluice.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- with $.Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        {{- mergeOverwrite (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080") $.Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name | quote }}
      # A Service named sluice would otherwise put SLUICE_ variables into the pod.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick $.Values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with $value }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if and $bridge (not $embedded) }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/instance: {{ $.Release.Name | quote }}
              app.kubernetes.io/component: {{ $component }}
      {{- end }}
      containers:
        - name: sluice
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run]
          env:
            {{- range $variable, $value := mergeOverwrite $env $.Values.env }}
            - name: {{ $variable | quote }}
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
            {{- end }}
          {{- with $.Values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- $host.resources | default $.Values.resources | toYaml | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 16Mi }
{{- end }}
