import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Aspects, CfnParameter, Duration, Lazy, SecretValue, Stack } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import { newApp, Synthesized, TestStack } from './support';

test('addUserData before attach, after it and from an aspect is one part, after those of the spec', () => {
  const stack = new TestStack();
  const group = stack.group();
  group.addUserData('echo before');
  stack.boot().attach(group);
  group.addUserData(`echo after ${new s3.Bucket(stack, 'Files').bucketName}`);
  Aspects.of(stack).add({
    visit: (node) => {
      if (node === group) {
        group.addUserData('echo aspect');
      }
    },
  });
  assert.match(new Synthesized(stack).userData(), /echo installing[^]*addUserData[^]*echo before\necho after <Files>\necho aspect\n+--.*--\s*$/);
});

test('user data that comes too late to be built fails the synthesis', () => {
  const stack = new TestStack();
  const group = stack.group();
  stack.boot().attach(group);
  Aspects.of(new s3.Bucket(stack, 'Later').node.children[0]).add({
    visit: () => {
      group.addUserData('echo late');
    },
  });
  assert.throws(() => new Synthesized(stack), /added after liftoff had built it/);
});

test('every kind of token reaches the template', () => {
  const stack = new TestStack();
  const group = stack.group();
  const port = new CfnParameter(stack, 'Port', { type: 'Number' }).valueAsNumber;
  group.addUserData(`echo ${port} ${Lazy.string({ produce: () => 'lazy' })} {{resolve:ssm:/web/tier}} \${HOME}`);
  stack.boot().attach(group);
  assert.ok(new Synthesized(stack).userData().includes('echo <Port> lazy {{resolve:ssm:/web/tier}} ${HOME}'));
});

test('a value of another stack becomes an import', () => {
  const app = newApp();
  const bucket = new s3.Bucket(new Stack(app, 'Data', { env: { region: 'eu-west-1' } }), 'Files');
  const stack = new TestStack(app);
  stack.boot('env: {BUCKET: {ref: Bucket}}', { refs: { Bucket: bucket.bucketName } }).attach(stack.group());
  assert.match(new Synthesized(stack).userData(), /<Fn::ImportValue Data:/);
});

test("a secret's value in a ref or in addUserData is a warning, and the secret itself is none", () => {
  const stack = new TestStack();
  const secret = new secretsmanager.Secret(stack, 'Password');
  const group = stack.group();
  group.addUserData(`echo ${secret.secretArn}`, `login ${SecretValue.ssmSecure('/prod/key').unsafeUnwrap()}`);
  stack.boot('env: {A: {ref: Password}}', { refs: { Password: secret.secretValue.unsafeUnwrap() } }).attach(group);
  const places = new Synthesized(stack).messages('warning').match(/[\w.]+:\d+(?=.*\[secret-in-user-data\])/g);
  assert.deepEqual(places, ['liftoff.yaml:3', 'addUserData:3']);
});

test('an ECS capacity provider joins its cluster', () => {
  const stack = new TestStack();
  const autoScalingGroup = stack.group();
  stack.boot().attach(autoScalingGroup);
  new ecs.Cluster(stack, 'Cluster', { vpc: stack.vpc }).addAsgCapacityProvider(new ecs.AsgCapacityProvider(stack, 'Capacity', { autoScalingGroup }));
  assert.match(new Synthesized(stack).userData(), /echo ECS_CLUSTER=<Cluster> >> \/etc\/ecs\/ecs.config/);
});

test('each part of a MultipartUserData stays a part of its type', () => {
  const stack = new TestStack();
  const userData = new ec2.MultipartUserData();
  const early = ec2.UserData.forLinux();
  early.addCommands('echo early');
  userData.addUserDataPart(early, ec2.MultipartBody.CLOUD_BOOTHOOK, false);
  userData.addUserDataPart(ec2.UserData.forLinux(), ec2.MultipartBody.SHELL_SCRIPT, true);
  userData.addPart(ec2.MultipartBody.fromRawBody({ contentType: 'text/cloud-config', body: 'timezone: UTC' }));
  const group = stack.group({ userData });
  stack.boot().attach(group);
  group.addUserData(`echo ${new s3.Bucket(stack, 'Files').bucketName}`);
  const built = new Synthesized(stack).userData();
  assert.match(built, /text\/cloud-boothook(?:(?!\n--)[^])*echo early/);
  assert.match(built, /text\/x-shellscript(?:(?!\n--)[^])*echo <Files>/);
  assert.match(built, /text\/cloud-config(?:(?!\n--)[^])*timezone: UTC/);
});

test("the CDK's own signals are replaced, and a note says so", () => {
  const stack = new TestStack();
  const init = ec2.CloudFormationInit.fromElements(ec2.InitCommand.shellCommand('true'));
  const group = stack.group({ init, signals: autoscaling.Signals.waitForAll({ timeout: Duration.minutes(15) }) });
  stack.boot().attach(group);
  group.userData.addSignalOnExitCommand(group);
  const out = new Synthesized(stack);
  const added = out.userData().slice(out.userData().lastIndexOf('addUserData'));
  assert.match(added, /cfn-init -v/);
  assert.doesNotMatch(added, /cfn-signal +-/);
  assert.match(out.messages('info'), /addUserData.*signal/);
});

test('a signal that is written by hand is refused', () => {
  const stack = new TestStack();
  const group = stack.group();
  group.addUserData('cfn-signal --success true --stack Web --resource Fleet');
  stack.boot().attach(group);
  assert.match(new Synthesized(stack).messages('error'), /addUserData:2.*signal/);
});

test('findings are annotations with the file and line', () => {
  const stack = new TestStack();
  stack.boot('stepz: []').attach(stack.group());
  assert.match(new Synthesized(stack).messages('error'), /liftoff\.yaml:3:1: .*stepz.*\]\n {2}hint: .*steps/);
});

test('a missing spec, a missing ref and a ref that nothing uses are errors', () => {
  const cases: [string, Parameters<TestStack['boot']>[1], RegExp][] = [
    ['', { spec: 'nowhere.yaml' }, /nowhere\.yaml: cannot read/],
    ['env: {A: {ref: Bucket}}', {}, /liftoff\.yaml:3.*Bucket/],
    ['', { refs: { Spare: 'x' } }, /Spare/],
  ];
  for (const [keys, props, error] of cases) {
    const stack = new TestStack();
    stack.boot(keys, props).attach(stack.group());
    assert.match(new Synthesized(stack).messages('error'), error);
  }
});
