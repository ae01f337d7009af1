Parameters:
  Stage: {Type: String}
  OtherStack: {Type: String}
  Versions: {Type: CommaDelimitedList}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Template:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      Comment: anything
      AWS::CloudFormation::Authentication:
        role: {type: s3, roleName: !Ref Stage, buckets: !Ref Stage}
      AWS::CloudFormation::Init:
        configSets:
          default: [base, !If [IsProd, extra, !Ref "AWS::NoValue"]]
          update: base
        base:
          packages:
            yum: {nginx: [], jq: !Ref Versions}
            rpm: {agent: !Sub "https://${Stage}.example.com/agent.rpm"}
          users:
            app: {uid: !Ref Stage, groups: !Split [",", "a,b"]}
          files:
            /etc/prod.conf: !If [IsProd, {content: {stage: !Ref Stage}}, !Ref "AWS::NoValue"]
            /etc/encoded: {content: !Base64 {Ref: Stage}, encoding: base64, mode: !Ref Stage}
            /etc/fetched: {source: !Ref Stage, authentication: role}
            /etc/cfn/cfn-hup.conf:
              content: "[main]\nstack={{stack}}\ninterval={{{minutes}}}\n"
              context: {stack: !Ref "AWS::StackId", minutes: 1}
            /etc/cfn/hooks.d/reload.conf:
              content: !Sub |
                [reload]
                triggers=post.update
                path=Resources.Template.Metadata.AWS::CloudFormation::Init.base
                action=/opt/aws/bin/cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r ByHook && cfn-init -s ${AWS::StackId} -r Template -c update
          commands:
            01_probe:
              test: curl -s http://localhost/ | grep -q ok
              command: [touch, "/tmp/it's (here"]
            02_given: {command: !Ref Stage, ignoreErrors: !If [IsProd, false, "true"]}
            03_poll:
              command: until [ "$state" = up ]; do state=$(app status); sleep 1; done
            04_upgrade:
              command: apt-get -o DPkg::Lock::Timeout=60 -y upgrade
              env: {DEBIAN_FRONTEND: noninteractive}
            05_tolerated: {command: "app stop; app clean", ignoreErrors: true}
          services:
            sysvinit:
              nginx: {enabled: true, ensureRunning: "true", files: [/etc/prod.conf], packages: {yum: [nginx]}}
        extra: !If [IsProd, {commands: {one: {command: "true"}}}, {}]
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            init=/opt/aws/bin/cfn-init
            retry() { "$@" || "$@"; }
            retry $init -vs ${AWS::StackName} -r Template --region ${AWS::Region} &&
              cfn-init --region ${AWS::Region} -s ${OtherStack} -r Theirs &&
              cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Shared
            cfn-signal --region ${AWS::Region} -e $? --stack ${AWS::StackName} --resource Group
  Shared:
    Type: AWS::SNS::Topic
    Metadata: &init
      AWS::CloudFormation::Init: {config: {commands: {one: {command: "true"}}}}
  ByHook: {Type: "AWS::EC2::LaunchTemplate", Metadata: *init}
  ByRuncmd:
    Type: AWS::EC2::LaunchTemplate
    Metadata: *init
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #cloud-config
            runcmd:
              - [cfn-init, --stack, "${AWS::StackId}", --resource, ByRuncmd, --region, eu-west-1]
  ByWrittenHook:
    Type: AWS::EC2::LaunchTemplate
    Metadata: *init
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash -e
            cat > /etc/cfn/hooks.conf <<END
            [first]
            triggers=post.add
            path=Resources.ByWrittenHook.Metadata
            action=cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r ByWrittenHook
            END
  ByEncodedFile:
    Type: AWS::EC2::LaunchTemplate
    Metadata: *init
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub
            - |
              #cloud-config
              write_files: [{path: /run/init.sh, encoding: b64, content: ${Script}}]
              runcmd: [sh /run/init.sh]
            - Script: !Base64 "cfn-init -s stack -r ByEncodedFile"
  ByVariable:
    Type: AWS::EC2::LaunchTemplate
    Metadata: *init
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: |
            #!/bin/bash -e
            cfn-init -s "$(cat /etc/stack)" -r "$(cat /etc/resource)" --region eu-west-1
  Windows:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        config:
          packages: {msi: {agent: "https://example.com/agent.msi"}}
          files: {'c:\app.conf': {content: x}}
          commands: {one: {command: "if exist c:\\a (del c:\\a)", waitAfterCompletion: 0}}
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            <script>
            cfn-init.exe -s ${AWS::StackId} -r Windows
            </script>
