# An EC2 Image Builder component. Make it the last of its recipe. See docs/guides/baking.md.
name: liftoff
description: Installs the liftoff agent.
schemaVersion: 1.0

parameters:
  - Package:
      type: string
      description: The s3:// URL of the .rpm or .deb from make dist. The build instance's role must be able to read it.
  - SHA256:
      type: string
      description: The package's digest, from the checksums of make dist.

phases:
  - name: build
    steps:
      - name: Download
        action: S3Download
        inputs:
          - source: "{{ Package }}"
            destination: /var/tmp/liftoff-package
      - name: Install
        action: ExecuteBash
        inputs:
          commands:
            - |
              set -eu
              package=/var/tmp/liftoff-package
              echo '{{ SHA256 }}' " $package" | sha256sum --check
              if command -v dpkg >/dev/null; then
                dpkg --install "$package"
              else
                rpm --upgrade --replacepkgs "$package"
              fi
              rm "$package"
              liftoff clean

  - name: validate
    steps:
      - name: Enabled
        action: ExecuteBash
        inputs:
          commands:
            - systemctl is-enabled liftoff.service

  # This runs on a new instance of the image.
  - name: test
    steps:
      - name: Verdict
        action: ExecuteBash
        timeoutSeconds: 600
        inputs:
          commands:
            - liftoff status --wait
