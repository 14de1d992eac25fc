notes: "greeter \(context.metadata.version) says \"\(parameter.greeting)\" from \(parameter.replicas) pod(s)."
