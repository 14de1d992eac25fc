apiVersion: v2
name: sluice
description: Event-driven functions that reconcile KubeBlocks parameters and KubeVela addons
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
