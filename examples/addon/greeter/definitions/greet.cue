greet: {
	type:        "trait"
	description: "Adds a greeting to a workload."
	attributes: conflictsWith: []
}
template: {
	patch: metadata: annotations: {
		"example.com/greeting": parameter.text
	}
	parameter: {
		// +usage=The greeting
		text: *"Hello" | string
	}
}
