{{- $roles := .Files.Get "roles.yaml" | fromYaml }}

{{- /* With no list of namespaces to serve, these stay empty, which binds a role everywhere. */}}
{{- $served := .Values.watchNamespaces }}
{{- $readable := list }}
{{- $reported := list }}
{{- if $served }}
{{- $readable = concat $served .Values.sharedNamespaces (list .Values.kubeblocksNamespace .Values.velaNamespace) | uniq }}
{{- $reported = concat $served (list .Values.kubeblocksNamespace "default") | uniq }}
{{- end }}
{{- $scopes := dict "everywhere" list "readable" $readable "reported" $reported "served" $served "own" (list .Release.Namespace) }}

{{- range $part, $values := include "sluice.parts" . | fromJson }}
{{- range $scope, $rules := get $roles $part }}
{{- include "sluice.grant" (dict "root" $ "part" $part "name" (printf "%s:%s" $part $scope) "rules" $rules "namespaces" (get $scopes $scope)) }}
{{- end }}
{{- with $values.extraRules }}
{{- include "sluice.grant" (dict "root" $ "part" $part "name" (printf "%s:extra" $part) "rules" .) }}
{{- end }}
{{- end }}
