package main

output: spec: {
	components: [{
		name: "greeter"
		type: "webservice"
		properties: {
			image: "example.com/greeter:\(context.metadata.version)"
			env: [
				{name: "GREETING", value: parameter.greeting},
				if parameter.token != _|_ {name: "TOKEN", value: parameter.token},
			]
		}
		traits: [{type: "scaler", properties: replicas: parameter.replicas}]
	}]
	policies: [{
		name: "where"
		type: "topology"
		properties: {
			if parameter.clusters != _|_ {clusters: parameter.clusters}
			if parameter.clusters == _|_ {clusterLabelSelector: {}}
		}
	}]
}
