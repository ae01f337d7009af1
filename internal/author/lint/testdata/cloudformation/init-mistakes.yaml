Parameters:
  Stage: {Type: String}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Entries:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Authentication:
        mirror: {type: basic, username: u, password: !Ref Stage, uris: ["https://example.com/"]} # want init-ignored
      AWS::CloudFormation::Init:
        configSets:
          default: [install, {ConfigSet: later}]
          later: [start, strat] # want init-config-set
        install:
          pakages: {} # want init-ignored
          packages:
            dnf: {nginx: []} # want init-ignored
            rpm:
              agent: s3://bucket/agent.rpm # want init-ignored
              local: /tmp/local.rpm # want init-ignored
          files:
            /tmp/local.rpm:
              source: https://example.com/local.rpm
              authentication: miror # want init-ignored
            etc/motd: {content: hello} # want init-invalid
            /etc/app.conf: !If
              - IsProd
              - {content: x, mode: rw} # want init-invalid
              - {content: !Sub "${Stag}"} # want unknown-reference
            /etc/cfn/hooks.d/reload.conf:
              content: !Join
                - "\n"
                - - "[gone]"
                  - triggers=post.update
                  - path=Resources.LaunchConfig.Metadata # want init-hook
                  - !Sub action=cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Entries -c nope # want init-not-found
                  - "[key]"
                  - triggers=post.update
                  - path=Resources.Entries.Metadata.AWS::CloudFormation::Init.instal # want init-hook
                  - action=date +%s # want init-hook
        start:
          commands:
            2_first:
              command: !Sub
                - |
                  set -e
                  echo ${Name}
                  yum install jq # want package-prompt
                - {Name: !Ref Stage}
            10_second: # want init-order
              test: "[[ -f /etc/app.conf ]]" # want bashism
              command: echo ${Stage} # want unsubstituted-reference
            3_list:
              command: [sh, -c, "if true"] # want shell-syntax
            4_wait:
              command: cloud-init status --wait # want waits-for-cloud-init
          services:
            systemd:
              nginx:
                enabled: "on" # want init-ignored
                files: [/etc/app.conf] # want init-trigger
                commands: [2_first, 2_frist] # want init-trigger
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash -e
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Entries
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Entries -c install # want init-not-found
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Bare # want init-not-found
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r ${Bare} # want init-not-found
            sudo liftoff cfn-init --stack=${AWS::StackName} --res=Missing # want init-not-found
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r NoConfig
            cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r Unlisted
  Unlisted:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        configSets: {default: used}
        used: {}
        spare: {} # want init-ignored
  Bare: {Type: "AWS::SNS::Topic"}
  NoConfig:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        Config: {} # want init-ignored
  Misspelt:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::Cloudformation::Init: {config: {}} # want init-ignored
  OnlyItsOwnHook:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init: # want init-not-run
        config:
          files:
            /etc/cfn/hooks.conf:
              content: !Sub |
                [reload]
                triggers=post.update
                path=Resources.OnlyItsOwnHook.Metadata
                action=cfn-init --region ${AWS::Region} -s ${AWS::StackId} -r OnlyItsOwnHook
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: |
            #!/bin/bash -e
            # cfn-init -s stack -r OnlyItsOwnHook
            ln -s /usr/local/bin/cfn-init /opt/aws/bin/cfn-init
