#cloud-config
runcmd: [touch /a]
