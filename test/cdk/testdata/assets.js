// Two stages without the construct, whose instances fetch a folder and a file as the CDK's own assets.
const path = require('node:path');
const { App, Stack, Stage, aws_ec2: ec2 } = require('aws-cdk-lib');

const app = new App();
for (const stage of ['Test', 'Prod']) {
  const stack = new Stack(new Stage(app, stage), 'Web');
  new ec2.Instance(stack, 'Server', {
    vpc: new ec2.Vpc(stack, 'Vpc', { maxAzs: 1, natGateways: 0 }),
    instanceType: new ec2.InstanceType('t3.micro'),
    machineImage: ec2.MachineImage.latestAmazonLinux2023(),
    init: ec2.CloudFormationInit.fromElements(
      ec2.InitSource.fromAsset('/srv/folder', path.join(__dirname, 'app')),
      ec2.InitFile.fromAsset('/srv/file', __filename),
      ec2.InitFile.fromString('/srv/stage', stage),
    ),
  });
}
