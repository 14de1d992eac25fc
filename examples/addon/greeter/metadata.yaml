name: greeter
version: 1.0.0
description: A small web service, and a trait that adds a greeting to any workload.
system:
  kubernetes: ">=1.26"
