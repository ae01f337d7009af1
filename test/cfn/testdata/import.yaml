Parameters:
  Image: {Type: "AWS::EC2::Image::Id"}
  Stage: {Type: String}
  DBPassword: {Type: String, NoEcho: true}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Db:
    Type: AWS::SecretsManager::Secret
    Properties:
      SecretString: !Sub '{"password": "${DBPassword}"}'
  Web:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: {Timeout: PT20M}
    Metadata:
      AWS::CloudFormation::Init:
        config:
          packages:
            yum: {nginx: []}
          files:
            /etc/nginx/conf.d/app.conf:
              content: !Sub "server_name ${Stage}.example.com;\n"
          services:
            sysvinit:
              nginx: {enabled: true, ensureRunning: true}
    Properties:
      ImageId: !Ref Image
      UserData:
        Fn::Base64: !Join
          - ""
          - - "#!/bin/bash -e\n"
            - !If [IsProd, "yum install -y audit\n", ""]
            - !Sub |
              /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Web --region ${AWS::Region}
              /opt/app/migrate --password '${DBPassword}'
              /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Web --region ${AWS::Region}
