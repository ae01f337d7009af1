# An Auto Scaling group of nodes. The stack completes only when they are Ready.
version: 1
target: eks-self-managed
eks:
  cluster:
    name: {ref: Cluster}
    endpoint: {ref: Cluster.Endpoint}
    certificate_authority: {ref: Cluster.CertificateAuthorityData}
    service_cidr: 10.100.0.0/16
  labels: {tier: batch}
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
  local_storage: {strategy: RAID0}
steps:
  # If this fails, the node stays out of the cluster.
  - {name: scratch, run: install -d -m 1777 /var/lib/scratch}
checks:
  - node_ready: true
signal:
  stack: {ref: "AWS::StackId"}
  resource: NodeGroup
  timeout: 15m
