parameter: {
	// +usage=What the service says
	greeting: *"Hello" | string
	// +usage=How many pods to run
	replicas: *1 | int & >=1 & <=10
	// +usage=A token that callers must present
	token?: string
	// +usage=Where to deploy; every cluster if left out
	clusters?: [...string]
}
