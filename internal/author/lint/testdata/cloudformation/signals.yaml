Parameters:
  Parent: {Type: String}
  Shared: {Type: String}
Resources:
  Silent:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: {Timeout: PT5M} # want never-signalled
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackName} --resource Slient # want signal-unknown-resource
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackName} --resource Template # want signal-not-awaited
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackName} --resource Plain # want signal-not-awaited
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackName} --resource ${Physical} # want signal-unknown-resource
          cfn-signal --region ${AWS::Region} -e 1 --stack prod --resource ByOther # want signal-literal-stack
          cfn-signal --region ${AWS::Region} -e 1 --stack ${Parent} --resource Elsewhere
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackId} --resource Handle # want signal-handle-as-resource
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackId} --resource ${Handle} # want signal-handle-as-resource
          cfn-signal -e 1 '${Condition}' # want signal-handle-as-resource
          cfn-signal -e 1 '${Handle}'
          cfn-signal -e 1 '${Unused}' # want signal-not-awaited
  Physical: {Type: "AWS::EC2::Instance", CreationPolicy: {ResourceSignal: {}}}
  ByOther: {Type: "AWS::CloudFormation::WaitCondition", CreationPolicy: {ResourceSignal: {}}}
  Handle: {Type: "AWS::CloudFormation::WaitConditionHandle"}
  Unused: {Type: "AWS::CloudFormation::WaitConditionHandle"}
  Forgotten: {Type: "AWS::CloudFormation::WaitConditionHandle"}
  Condition: {Type: "AWS::CloudFormation::WaitCondition", Properties: {Handle: !Ref Handle, Timeout: 60}}
  Starved: {Type: "AWS::CloudFormation::WaitCondition", Properties: {Handle: !Ref Forgotten}} # want never-signalled
  Plain: # want no-creation-policy
    Type: AWS::EC2::Instance
    Properties: {UserData: !Base64 "#!/bin/sh\ntrue\n"}
  Template:
    Type: AWS::EC2::LaunchTemplate
  Rolls:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate: {WaitOnResourceSignals: "true"} # want never-signalled
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Template}}
  Empty:
    Type: AWS::AutoScaling::AutoScalingGroup
    CreationPolicy: {ResourceSignal: {Count: 0}}
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Template}}
  Foreign:
    Type: AWS::AutoScaling::AutoScalingGroup
    CreationPolicy: {ResourceSignal: {}} # want not-evaluated
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Shared}}
  ByInit:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Metadata:
      AWS::CloudFormation::Init: # want init-not-run
        config:
          commands:
            done: {command: !Sub "cfn-signal --region ${AWS::Region} --stack ${AWS::StackId} --resource ByInit"}
            typo: {command: !Sub "cfn-signal --region ${AWS::Region} --stack ${AWS::StackId} --resource Nope"} # want signal-unknown-resource
  ByDocument: {Type: "AWS::EC2::Instance", CreationPolicy: {ResourceSignal: {}}}
  Document:
    Type: AWS::SSM::Document
    Properties: {Content: "aws cloudformation signal-resource --logical-resource-id ByDocument"}
  Windows:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          <powershell>
          cfn-signal.exe -e $LASTEXITCODE --stack ${AWS::StackId} --resource Windows
          </powershell>
  Late:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal:
        Timeout: PT10M # want deadline-outlasts-wait
    Properties:
      MetadataOptions: {InstanceMetadataTags: enabled}
      UserData: !Base64 |
        #cloud-boothook
        #!/bin/sh
        #liftoff-plan {"version":1,"signal":{"discover":true,"timeout":"15m"}}
