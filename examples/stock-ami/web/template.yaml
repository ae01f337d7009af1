AWSTemplateFormatVersion: "2010-09-09"
Description: A group on a stock image. liftoff adds its user data, its policies and its role.

Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which S3, Secrets Manager and CloudFormation can be reached.

Resources:
  DbSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: {ExcludePunctuation: true}

  WebTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro

  WebGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref WebTemplate
        Version: !GetAtt WebTemplate.LatestVersionNumber
      VPCZoneIdentifier: !Ref Subnets
      MinSize: "1"
      MaxSize: "2"
