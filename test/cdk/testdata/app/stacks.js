// An instance in a nested stack, with values from its parent and from another stack.
const { App, NestedStack, Stack, aws_ec2: ec2, aws_s3: s3, aws_secretsmanager: secretsmanager } = require('aws-cdk-lib');
const { Liftoff } = require('cdk-liftoff');

// With this, which cdk init sets, another stack's value is an Fn::GetStackOutput and not an import.
const app = new App({ context: { '@aws-cdk/core:defaultCrossStackReferences': 'weak' } });
const data = new Stack(app, 'Data');
const web = new Stack(app, 'Web');

const server = new ec2.Instance(new NestedStack(web, 'Inner'), 'Server', {
  vpc: new ec2.Vpc(web, 'Vpc', { maxAzs: 1, natGateways: 0 }),
  instanceType: new ec2.InstanceType(process.arch === 'arm64' ? 't4g.micro' : 't3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
});

new Liftoff(web, 'Boot', {
  spec: 'boot/liftoff.yaml',
  refs: { Bucket: new s3.Bucket(web, 'Uploads').bucketName },
  secrets: { DB_PASSWORD: new secretsmanager.Secret(data, 'Database') },
  reportTo: new s3.Bucket(data, 'Reports'),
}).attach(server);
