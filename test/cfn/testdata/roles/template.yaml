Parameters:
  Image: {Type: "AWS::EC2::Image::Id"}
  Subnet: {Type: "AWS::EC2::Subnet::Id"}
  ApiSecret: {Type: String}
  Reports: {Type: String}
Resources:
  DbSecret:
    Type: AWS::SecretsManager::Secret
  Builds:
    Type: AWS::S3::Bucket
  Mode:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: fast}
  Single:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "1"
      MaxSize: "2"
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
  Configuration:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
  OldGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "1"
      MaxSize: "2"
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchConfigurationName: !Ref Configuration
