package: allot
output: allot/client.go
generate:
  models: true
  client: true
output-options:
  # A field can then be left out, set, or cleared with null.
  nullable-type: true
