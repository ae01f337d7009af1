Transform: AWS::LanguageExtensions
Resources:
  Fn::ForEach::Gates: [N, [A, B], {"Gate${N}": {Type: "AWS::CloudFormation::WaitCondition"}}] # want not-evaluated
  Web:
    Type: AWS::EC2::Instance
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/bin/sh
          cfn-signal --region ${AWS::Region} -e 1 --stack ${AWS::StackId} --resource GateA --reason ${GateB}
