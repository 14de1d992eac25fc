metadata: {
	name:  "greeter-account"
	scope: "project"
}
template: parameter: {
	// +usage=Who is greeted
	user: string
	// +usage=Whether to use a title
	formal: *false | bool
}
