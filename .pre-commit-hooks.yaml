- id: liftoff-lint
  name: liftoff lint
  description: Check EC2 user data, liftoff specs, templates and node manifests for what will break at boot.
  language: golang
  entry: liftoff lint
  # Set files in your own config to add templates, manifests and scripts.
  files: (^|/)(liftoff\.ya?ml|[^/]*\.liftoff\.ya?ml|user[-_]?data(\.(sh|txt|ya?ml|mime|ps1))?(\.(tf)?tpl)?)$
- id: liftoff-lint-all
  name: liftoff lint (all files)
  description: Find every file in the repository that holds EC2 user data, and check it for what will break at boot.
  language: golang
  entry: liftoff lint .
  pass_filenames: false
