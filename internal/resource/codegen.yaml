package: resource
output: types.gen.go
generate: {models: true}
compatibility: {always-prefix-enum-values: true}
additional-imports: [{package: github.com/migd/migd/internal/spec}]
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GCE, VMs]
  prefer-skip-optional-pointer-on-container-types: true
  overlay: {path: codegen-overlay.yaml, strict: false}
