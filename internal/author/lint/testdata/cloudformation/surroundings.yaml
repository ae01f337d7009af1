Parameters:
  Size: {Type: Number}
  Cluster: {Type: String}
Resources:
  Bucket: {Type: "AWS::S3::Bucket"}
  Queue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: 1}}
  Custom: {Type: "Custom::Thing"}
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Timeout: PT15M}}
    Properties:
      UserData: !Base64
        Fn::Sub: |
          #!/bin/bash
          echo ${Bucket.Arn} ${Custom.Anything} ${Queue.DelaySeconds} ${!Cluster}
          echo ${Bucket.Name} # want unknown-attribute
          /opt/app ${Queue.Url} # want unknown-attribute
          cfn-signal -e $? --stack ${AWS::StackId} --resource Server --region ${AWS::Region} --id web # want signal-wrong-id
  Address: {Type: "AWS::EC2::EIP", Properties: {InstanceId: !Ref Server}} # want created-after-boot
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        MetadataOptions: {InstanceMetadataTags: enabled}
        TagSpecifications:
          - {ResourceType: volume, Tags: [{Key: a/b, Value: c}]}
          - {ResourceType: instance, Tags: [{Key: Cost Centre, Value: c}]} # want tag-not-in-metadata
        UserData: !Base64
          Fn::Sub: |
            #!/bin/bash
            /opt/app
            cfn-signal -e $? --id web '${Handle}'
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties:
      LaunchTemplate: {LaunchTemplateId: !Ref Launch}
      Tags:
        - {Key: own/tag, Value: a, PropagateAtLaunch: false}
        - {Key: !Sub "kubernetes.io/cluster/${Cluster}", Value: owned, PropagateAtLaunch: true} # want tag-not-in-metadata
  Pool: {Type: "AWS::AutoScaling::WarmPool", Properties: {AutoScalingGroupName: !Ref Web}} # want warm-pool-not-updated
  Handle: {Type: "AWS::CloudFormation::WaitConditionHandle"}
  Ready:
    Type: AWS::CloudFormation::WaitCondition
    Properties:
      Handle: !Ref Handle
      Timeout: !Sub "900"
      Count: !Ref Size # want wait-condition-update
  Encoded:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: !Base64 |
        #cloud-config
        write_files:
          - {path: /etc/a, encoding: b64, content: JHtDbHVzdGVyfQ==} # want unsubstituted-reference
