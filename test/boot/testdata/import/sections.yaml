Description: Every section of Init metadata, in an order that matters, and no cfn-hup
Parameters:
  Stage: {Type: String, Default: a b&c}
Resources:
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: {Timeout: PT10M}
    Metadata:
      AWS::CloudFormation::Init:
        configSets:
          default: [base, {ConfigSet: rest}]
          rest: [app, audit]
        base:
          packages:
            yum: {httpd: [], php: "8.1"}
          groups:
            buyers: {gid: "701"}
            staff: {}
          users:
            shop: {uid: "702", groups: [buyers, staff], homeDir: /srv/shop}
          files:
            /srv/shop/motto: {content: !Sub "${Stage} costs $5 in ${AWS::Region}\n"}
            /srv/shop/order: {content: "first\n", mode: "000640", owner: shop, group: staff}
            /srv/shop/settings.json: {content: {stage: !Ref Stage, ports: ["80"]}}
            /srv/shop/greeting: {content: "Hello, {{who}}\n", context: {who: <you>}}
            /srv/shop/raw: {content: AAEC/w==, encoding: base64}
          commands:
            "10": {command: echo ten >> order, cwd: /srv/shop}
            "2": {command: !Sub "false; echo '${Stage}' \"$WHO\" >> /srv/shop/order", env: {WHO: two}}
            pack: {command: [tar, -C, /srv, -czf, /var/tmp/shop.tgz, shop]}
            skipped: {command: touch /srv/shop/never, test: test -e /no/such}
            tolerated: {command: exit 3, ignoreErrors: "true"}
        app:
          sources:
            /srv/copy: /var/tmp/shop.tgz
          files:
            /srv/shop/order: {content: "second\n"}
            /srv/shop/today: {content: motto, mode: "120644"}
            /etc/systemd/system/shop.service:
              content: |
                [Service]
                User=shop
                ExecStart=/bin/sleep infinity
                [Install]
                WantedBy=multi-user.target
          services:
            systemd:
              shop: {enabled: true, ensureRunning: true, files: [/etc/systemd/system/shop.service]}
            sysvinit:
              httpd: {enabled: true, ensureRunning: true}
        audit:
          commands:
            # A kept file has neither its owner nor its whole mode.
            list: {command: "set -e; find /srv ! -name '*.bak' -printf '%p %m %u %g\\n' | sort > /etc/listing; systemctl is-active shop >> /etc/listing"}
    Properties:
      ImageId: ami-12345678
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -e
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
          cp /etc/listing /etc/listing.after
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}
