# The same settings for Bottlerocket, which signals by itself.
version: 1
target: eks-self-managed
parts: [kernel.toml]
eks:
  family: bottlerocket
  cluster:
    name: {ref: Cluster}
    endpoint: {ref: Cluster.Endpoint}
    certificate_authority: {ref: Cluster.CertificateAuthorityData}
    service_cidr: 10.100.0.0/16
  labels: {tier: batch}
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
  max_pods: 58
signal:
  stack: {ref: "AWS::StackId"}
  resource: NodeGroup
