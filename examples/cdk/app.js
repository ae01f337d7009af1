// A group on Amazon Linux as it comes, whose stack waits for each boot.
const { App, Stack } = require('aws-cdk-lib');
const autoscaling = require('aws-cdk-lib/aws-autoscaling');
const ec2 = require('aws-cdk-lib/aws-ec2');
const logs = require('aws-cdk-lib/aws-logs');
const s3 = require('aws-cdk-lib/aws-s3');
const secretsmanager = require('aws-cdk-lib/aws-secretsmanager');
const { Liftoff } = require('cdk-liftoff');

const stack = new Stack(new App(), 'Web');

const fleet = new autoscaling.AutoScalingGroup(stack, 'Fleet', {
  vpc: new ec2.Vpc(stack, 'Vpc', { natGateways: 1 }),
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
  minCapacity: 2,
});

const boot = new Liftoff(stack, 'Boot', {
  spec: 'boot/liftoff.yaml',
  refs: { Bucket: new s3.Bucket(stack, 'Uploads').bucketName },
  secrets: { DB_PASSWORD: new secretsmanager.Secret(stack, 'DbPassword') },
  reportTo: new logs.LogGroup(stack, 'Boots'),
});
boot.attach(fleet);

fleet.addUserData('echo "Started by the CDK" > /etc/motd');
