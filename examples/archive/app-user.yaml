#cloud-config
users:
  - default
  - {name: app, system: true, shell: /usr/sbin/nologin}
runcmd:
  - chown -R app /etc/app
