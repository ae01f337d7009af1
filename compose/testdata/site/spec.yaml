version: 1
parts:
  - base.yaml
  - install.sh
  - {content: "#!/bin/sh\necho early\n", type: boothook}
  - node.yaml
  - content: |
      #cloud-config
      packages: [git]
files:
  - {source: www, path: /var/www, mode: "0640", owner: www-data}
ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ops"]
