# An ECS cluster whose stack completes only when the ECS agent has registered each instance.
version: 1
agent: locked
env:
  CLUSTER: {ref: Cluster}
files:
  - {content: "ECS_CLUSTER=${CLUSTER}\n", path: /etc/ecs/ecs.config, render: true}
# The image starts ecs.service once cloud-init has ended, so a script could not wait for it. A check can.
checks:
  - command: curl -fsS http://127.0.0.1:51678/v1/metadata | grep 'container-instance/'
signal:
  resource: Hosts
