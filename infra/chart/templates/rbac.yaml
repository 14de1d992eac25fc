{{- $roles := .Files.Get "roles.yaml" | fromYaml }}

{{- /* The namespaces of each scope in roles.yaml. One that has none here is bound everywhere. */}}
{{- $scopes := dict "own" (list .Release.Namespace) }}
{{- with .Values.watchNamespaces }}
{{- $kubeblocks := $.Values.kubeblocksNamespace }}
{{- $_ := set $scopes "served" (uniq .) }}
{{- $_ := set $scopes "readable" (concat . $.Values.sharedNamespaces (list $kubeblocks $.Values.velaNamespace) | uniq) }}
{{- $_ := set $scopes "reported" (concat . (list $kubeblocks "default") | uniq) }}
{{- $_ := set $scopes "vela" (list $.Values.velaNamespace) }}
{{- end }}

{{- range $part, $values := include "sluice.parts" . | fromJson }}
{{- range $scope, $rules := get $roles $part }}
{{- include "sluice.grant" (dict "root" $ "part" $part "name" (printf "%s:%s" $part $scope) "rules" $rules "namespaces" (get $scopes $scope)) }}
{{- end }}
{{- with $values.extraRules }}
{{- include "sluice.grant" (dict "root" $ "part" $part "name" (printf "%s:extra" $part) "rules" .) }}
{{- end }}
{{- end }}
