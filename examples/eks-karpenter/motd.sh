#!/bin/sh
echo '환영합니다: this node belongs to Karpenter' >/etc/motd
