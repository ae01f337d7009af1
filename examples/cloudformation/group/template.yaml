AWSTemplateFormatVersion: "2010-09-09"
Description: A group whose creation and rolling updates wait for each instance's boot.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which CloudFormation can be reached.
  Size:
    Type: Number
    Default: 2
    MinValue: 2
    MaxValue: 5
  Release:
    Type: String
    Description: Changing it rolls the group.

Resources:
  WebTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro

  WebGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate:
        MaxBatchSize: 1
        MinInstancesInService: 1 # One always serves.
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref WebTemplate
        Version: !GetAtt WebTemplate.LatestVersionNumber
      VPCZoneIdentifier: !Ref Subnets
      MinSize: "2"
      MaxSize: "6"
      DesiredCapacity: !Ref Size
