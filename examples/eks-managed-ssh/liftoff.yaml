# A managed node group with a launch template, which rules out remoteAccess.
version: 1
target: eks-managed
ssh_authorized_keys:
  - {ref: PublicKey}
eks:
  labels: {tier: web}
  kubelet:
    config: {shutdownGracePeriod: 30s}
