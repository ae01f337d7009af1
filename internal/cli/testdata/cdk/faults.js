// An app with one fault in each place where the CDK puts a template: a stack, a nested stack and a stage.
const cdk = require('aws-cdk-lib');
const { aws_autoscaling: autoscaling, aws_ec2: ec2 } = cdk;

/** @param {import('constructs').Construct} scope */
const launch = (scope) => ({
  vpc: new ec2.Vpc(scope, 'Vpc', { natGateways: 0 }),
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
});

const app = new cdk.App();
const web = new cdk.Stack(app, 'Web');
new autoscaling.AutoScalingGroup(web, 'Fleet', { ...launch(web), signals: autoscaling.Signals.waitForAll() }).addUserData('set -e', 'touch /run/ready');

const jobs = new cdk.NestedStack(web, 'Jobs');
new ec2.Instance(jobs, 'Worker', { ...launch(jobs), userData: ec2.UserData.custom('#cloud-config\npackges: [jq]\n') });

const db = new cdk.Stack(new cdk.Stage(app, 'Prod'), 'Db');
new ec2.Instance(db, 'Primary', launch(db)).addUserData('if true; then');

const correct = new cdk.Stack(app, 'Correct');
const server = new ec2.Instance(correct, 'Server', { ...launch(correct), resourceSignalTimeout: cdk.Duration.minutes(15) });
server.addUserData('set -e', 'dnf install -y jq');
server.userData.addSignalOnExitCommand(server);

app.synth();
