Transform: [AddSignals] # want not-evaluated
Resources:
  Web:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {}}
    Properties:
      UserData: {"Fn::Base64": !Sub "#!/bin/sh\necho ${Added}\n"}
