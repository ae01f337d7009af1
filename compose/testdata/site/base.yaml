#cloud-config
packages: [nginx]
ssh_pwauth: no
runcmd:
  - [echo, "22:22"]
  - echo 안녕
