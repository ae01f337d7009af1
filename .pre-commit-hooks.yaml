- id: liftoff-lint
  name: liftoff lint
  description: Check EC2 user data, liftoff specs and CloudFormation templates for what will break at boot.
  language: golang
  entry: liftoff lint
  # Set files in your own config to add templates and scripts.
  files: (^|/)(liftoff\.ya?ml|[^/]*\.liftoff\.ya?ml|user[-_]?data(\.(sh|txt|ya?ml))?)$
