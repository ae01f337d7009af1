// A group on a stock image, with all that the construct can be given.
const { App, Stack, aws_autoscaling: autoscaling, aws_ec2: ec2, aws_logs: logs, aws_s3: s3, aws_secretsmanager: secretsmanager } = require('aws-cdk-lib');
const { Liftoff } = require('cdk-liftoff');

// The CDK makes a launch configuration without this, which cdk init sets.
const app = new App({ context: { '@aws-cdk/aws-autoscaling:generateLaunchTemplateInsteadOfLaunchConfig': true } });
const env = process.env.REGION ? { account: '111122223333', region: process.env.REGION } : undefined;
const stack = new Stack(app, 'Web', { env });
const bucket = new s3.Bucket(stack, 'Uploads');

const group = new autoscaling.AutoScalingGroup(stack, 'Fleet', {
  vpc: new ec2.Vpc(stack, 'Vpc', { maxAzs: 1, natGateways: 0 }),
  instanceType: new ec2.InstanceType(process.arch === 'arm64' ? 't4g.micro' : 't3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
});
group.addUserData('echo before >>/srv/added');

const boot = new Liftoff(stack, 'Boot', {
  spec: 'boot/liftoff.yaml',
  refs: { Bucket: bucket.bucketName },
  secrets: { DB_PASSWORD: new secretsmanager.Secret(stack, 'Database') },
  reportTo: new logs.LogGroup(stack, 'Reports'),
});
boot.attach(group);

group.addUserData(process.env.LINE || 'true', `echo after ${bucket.bucketName} >>/srv/added`);
