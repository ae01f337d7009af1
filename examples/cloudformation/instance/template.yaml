AWSTemplateFormatVersion: "2010-09-09"
Description: One instance that tells the stack how its boot went.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnet:
    Type: AWS::EC2::Subnet::Id
    Description: A subnet from which CloudFormation can be reached.
  Greeting:
    Type: String
    Default: Hello

Resources:
  Assets:
    Type: AWS::S3::Bucket

  # Signalling its own stack takes no role.
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      SubnetId: !Ref Subnet

Outputs:
  Address:
    Value: !GetAtt Server.PrivateIp
