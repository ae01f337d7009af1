Parameters:
  Name: {Type: String}
  Token: {Type: String, NoEcho: "true"}
Conditions:
  HasToken: !Not [!Equals [!Ref Token, ""]]
Resources:
  Script:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub
            - |
              #!/bin/bash -e
              echo ${Token} # want secret-in-user-data
              echo {{resolve:secretsmanager:${Name}:SecretString:key}} # want secret-in-user-data
              echo {{resolve:ssm-secure:/key}} # want secret-in-user-data
              echo {{resolve:ssm:/plain}} ${!HOME} ${Flag} # want unset-variable
              echo ${HOME} # want unknown-reference
              echo ${Name:-x} # want unknown-reference
              DB_PASSWORD=${Name}
              mysql mysql://app:hunter2hunter2@${Name}/db # want plain-password
              curl -o /opt/app https://${Name}/app # want curl-without-fail
            - Flag: !If [HasToken, "on", "off"]
              Unused: !Ref Token
  Config:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData:
        Fn::Base64: !Join
          - "\n"
          - - "#cloud-config"
            - !Sub "package_update: ${Name}"
            - !Sub "users: [default, {name: ${Name}}]"
            - !Sub "pakages: [${Name}]" # want misspelt-key
            - "write_files:"
            - !Sub "- {path: /a, permissions: ${Name}, encoding: b64, content: ${Name}, owner: app, defer: true}"
            - !If
              - HasToken
              - "- {path: /b, permissions: 644}" # want decimal-permissions
              - "- {path: /c, permissions: 755}" # want decimal-permissions
            - "runcmd:\n- |\n  true\n  true\n  true"
            - "  cloud-init status --wait" # want waits-for-cloud-init
  Snippet:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #cloud-config
          hostname: web
          ${Name} # want not-evaluated
  Node:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData:
        Fn::Base64: !Sub |
          apiVersion: node.eks.aws/v1alpha1
          kind: NodeConfig
          spec:
            cluster:
              name: ${Name}
              apiServerEndpoint: ${Name}
              certificateAuthority: |
                ${Name}
              cidr: ${Name}
            kubelet:
              config:
                maxPods: ${Name}
  Bottlerocket:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData:
        Fn::Base64: !Sub |
          [settings.kubernetes]
          max-pods = ${Name} # want not-evaluated
  Unencoded:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: "#!/bin/sh\ntrue\n" # want user-data-not-base64
  Given:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: {"Fn::Base64": !Ref Name} # want not-evaluated
  Embedded:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData: {"Fn::Base64": !Rain::Embed boot.sh} # want not-evaluated
  ForgotSub:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: !Base64 |
        #!/bin/bash
        Token=$1
        echo "${Token} ${HOME}" # want unset-variable
        echo "${Name}" # want unsubstituted-reference
  ForgotSubInJoin:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: !Base64
        Fn::Join:
          - ""
          - - !Sub "#!/bin/bash\necho ${!Name} ${AWS::Region}\n"
            - "echo ${AWS::Region}\n" # want unsubstituted-reference
  MistypedAttribute:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: {"Fn::Base64": !Sub "#!/bin/bash\necho ${Scrpt.Id}\n"} # want unknown-reference
  NoCommands:
    Type: AWS::EC2::Instance
    Properties: {UserData: !Base64 "#!/bin/bash"}
