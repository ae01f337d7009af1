#cloud-config
packges: [nginx]
