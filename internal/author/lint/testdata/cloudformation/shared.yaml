Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            /opt/app/start
            /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackId} --resource Web --region ${AWS::Region}
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    CreationPolicy: {ResourceSignal: {Timeout: PT15M}}
    Properties:
      LaunchTemplate: &shared {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Fleet: # want launcher-not-awaited
    Type: AWS::EC2::EC2Fleet
    Properties:
      LaunchTemplateConfigs: [{LaunchTemplateSpecification: *shared}]
  Spare: # want launcher-not-awaited
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {LaunchTemplate: *shared}
  Own:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {UserData: !Base64 "#cloud-config\npackages: [jq]\n"}}
  Alone:
    Type: AWS::EC2::EC2Fleet
    Properties:
      LaunchTemplateConfigs: [{LaunchTemplateSpecification: {LaunchTemplateId: !Ref Own, Version: "1"}}]
