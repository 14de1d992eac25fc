parameter: name: *"world" | string
status: greeting: "Hello, \(parameter.name)"
