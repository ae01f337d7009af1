# The userData of an EC2NodeClass. Karpenter adds the cluster, labels and taints.
version: 1
target: karpenter
parts: [motd.sh]
eks:
  containerd:
    config: |
      [plugins."io.containerd.grpc.v1.cri".containerd]
      discard_unpacked_layers = false
