Resources:
  Python:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/usr/bin/python3
          client.signal_resource(StackName="${AWS::StackName}", LogicalResourceId="Python")
  PowerShell:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          <powershell>
          Send-CFNResourceSignal -StackName ${AWS::StackName} -LogicalResourceId PowerShell
          </powershell>
  Bottlerocket:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          [settings.cloudformation]
          should-signal = true
          stack-name = "${AWS::StackName}"
          logical-resource-id = "Bottlerocket"
  Silent:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}} # want never-signalled
    Properties:
      UserData:
        Fn::Base64: !Sub |
          [settings.cloudformation]
          should-signal = false
          stack-name = "${AWS::StackName}"
          logical-resource-id = "Silent"
  Mistyped:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}} # want never-signalled
    Properties:
      UserData:
        Fn::Base64: !Sub |
          [settings.cloudformation]
          should-signal = true
          stack-name = "${AWS::StackName}"
          logical-resource-id = "Mistype" # want signal-unknown-resource
