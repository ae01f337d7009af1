# The forms that the CDK writes for CloudFormationInit, with the name of the stack spelt out.
Resources:
  CDKMetadata: {Type: "AWS::CDK::Metadata"}
  Role: {Type: "AWS::IAM::Role"}
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Count: 1, Timeout: PT10M}}
    Properties:
      UserData:
        Fn::Base64:
          Fn::Join:
            - ""
            - - "#!/bin/bash\n# fingerprint: 0123456789abcdef\n(\n  set +e\n  /opt/aws/bin/cfn-init -v --region "
              - Ref: AWS::Region
              - " --stack Web --resource Server -c default\n  /opt/aws/bin/cfn-signal -e $? --region eu-west-1 --stack Web --resource Server\n  cat /var/log/cfn-init.log >&2\n)"
    Metadata:
      aws:cdk:path: Web/Server/Resource
      AWS::CloudFormation::Init:
        configSets: {default: [config]}
        config:
          packages: {rpm: {"000": ["https://example.com/agent.rpm"]}}
          files:
            /srv/settings.json: {content: {port: 8080}, mode: "000644", owner: root, group: root}
            /srv/app.js: {source: {Fn::Sub: "https://s3.${AWS::Region}.${AWS::URLSuffix}/assets/app.js"}, mode: "000644"}
            /srv/home.js: {content: /srv/app.js, encoding: plain, mode: "120644"}
          commands:
            "000": {command: test -s app.js, cwd: /srv}
            "001": {command: [touch, /srv/two words]}
          services:
            systemd:
              shop: {enabled: true, ensureRunning: true, files: [/srv/settings.json], commands: ["001"], packages: {rpm: ["000"]}}
      AWS::CloudFormation::Authentication:
        S3AccessCreds: {type: S3, roleName: {Ref: Role}, buckets: [{Fn::Sub: "assets-${AWS::AccountId}"}]}
