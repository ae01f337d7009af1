AWSTemplateFormatVersion: "2010-09-09"
Description: One instance that reports through a wait condition handle.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnet:
    Type: AWS::EC2::Subnet::Id
    Description: A subnet from which S3 can be reached.
  Notice:
    Type: String
    Default: Welcome

Resources:
  BootHandle:
    Type: AWS::CloudFormation::WaitConditionHandle

  Worker:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      SubnetId: !Ref Subnet

  Booted:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: Worker # Its clock starts when the instance exists.
    Properties:
      Handle: !Ref BootHandle
