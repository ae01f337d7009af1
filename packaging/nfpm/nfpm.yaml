# scripts/dist.sh runs nfpm in a folder that holds these scripts, the binary, and
# under root/ what scripts/distfiles has written. SOURCE_DATE_EPOCH dates it all.
name: liftoff
arch: ${ARCH}
version: ${VERSION}
version_schema: none
release: "1"
section: admin
maintainer: The liftoff project
description: |-
  Compose EC2 user data, and tell CloudFormation the truth about the boot
  The command line, and the agent that follows an instance's first boot and
  signals how it ended. Installing it on a running machine starts nothing.
recommends: [ca-certificates]

# No cfn-* link and no cfn-hup.service is here, since aws-cfn-bootstrap owns those paths: see postinstall.sh.
contents:
  - {src: liftoff, dst: /usr/bin/liftoff, file_info: {mode: 0755}}
  - {src: root/usr/lib, dst: /usr/lib}
  - {src: root/usr/share, dst: /usr/share}
  # Not a conffile: dpkg would stop to ask about one that `liftoff install` wrote.
  - {src: root/etc, dst: /etc}

scripts:
  postinstall: postinstall.sh
  preremove: preremove.sh
  postremove: postremove.sh
overrides:
  deb:
    scripts:
      preinstall: preinstall.sh
rpm:
  # The default is the builder's name, which would make builds differ.
  buildhost: localhost
