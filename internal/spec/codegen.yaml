package: spec
output: types.gen.go
generate: {models: true}
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GRPC, SSL, HTTP2, IPs]
  prefer-skip-optional-pointer-on-container-types: true
  overlay: {path: codegen-overlay.yaml, strict: false}
