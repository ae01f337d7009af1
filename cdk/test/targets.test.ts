import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Annotations, CfnParameter, Duration } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as logs from 'aws-cdk-lib/aws-logs';
import { MACHINE, newApp, Synthesized, TestStack } from './support';

test('a group gets user data that signals it, and policies that wait', () => {
  const stack = new TestStack();
  stack.boot('signal: {timeout: 10m}').attach(stack.group({ minCapacity: 3 }));
  const out = new Synthesized(stack);
  const group = out.only('AutoScalingGroup');
  assert.match(out.userData(), /echo installing/);
  assert.match(out.userData(), /<AWS::StackId>/);
  assert.ok(out.userData().includes(group.id));
  assert.deepEqual(group.CreationPolicy, { ResourceSignal: { Count: 3, Timeout: 'PT15M' } });
  assert.deepEqual(group.UpdatePolicy, {
    AutoScalingRollingUpdate: { WaitOnResourceSignals: true, PauseTime: 'PT15M' },
    AutoScalingScheduledAction: { IgnoreUnmodifiedGroupSizeProperties: true },
  });
  assert.deepEqual(out.permissions(), []);
});

test('a group with a launch configuration gets it there', () => {
  const stack = new TestStack(newApp({ '@aws-cdk/aws-autoscaling:generateLaunchTemplateInsteadOfLaunchConfig': false }));
  stack.boot().attach(stack.group());
  const out = new Synthesized(stack);
  assert.ok(out.userData(out.only('LaunchConfiguration')).includes(out.only('AutoScalingGroup').id));
});

test("the app's own policies are kept, and a count follows a parameter", () => {
  const stack = new TestStack();
  const size = new CfnParameter(stack, 'Size', { type: 'Number' }).valueAsNumber;
  const updatePolicy = autoscaling.UpdatePolicy.rollingUpdate({ maxBatchSize: 2 });
  stack.boot('', { timeout: Duration.minutes(7) }).attach(stack.group({ minCapacity: size, maxCapacity: 9, updatePolicy }));
  const { CreationPolicy, UpdatePolicy } = new Synthesized(stack).only('AutoScalingGroup');
  assert.deepEqual(CreationPolicy, { ResourceSignal: { Count: { Ref: 'Size' }, Timeout: 'PT12M' } });
  assert.equal(UpdatePolicy?.AutoScalingRollingUpdate.MaxBatchSize, 2);
  assert.equal(UpdatePolicy.AutoScalingRollingUpdate.WaitOnResourceSignals, true);
});

test('a wait that ends before the boot may is an error', () => {
  const stack = new TestStack();
  stack.boot('signal: {timeout: 20m}').attach(stack.group({ signals: autoscaling.Signals.waitForAll({ timeout: Duration.minutes(5) }) }));
  assert.match(new Synthesized(stack).messages('error'), /\[wire-timeout\]/);
});

test("a warning about the policies is accepted in the CDK's own way", () => {
  const warningsOf = (accept: boolean): string => {
    const stack = new TestStack();
    const group = stack.group({ minCapacity: 3, signals: autoscaling.Signals.waitForCount(1) });
    stack.boot().attach(group);
    if (accept) {
      Annotations.of(group).acknowledgeWarning('liftoff:wire-count');
    }
    return new Synthesized(stack).messages('warning');
  };
  assert.match(warningsOf(false), /\[wire-count\]/);
  assert.doesNotMatch(warningsOf(true), /wire-count/);
});

test('an instance waits for one signal', () => {
  const stack = new TestStack();
  stack.boot().attach(stack.instance({ requireImdsv2: true }));
  const out = new Synthesized(stack);
  const instance = out.only('Instance');
  assert.ok(out.userData(instance).includes(instance.id));
  assert.equal(instance.CreationPolicy?.ResourceSignal.Timeout, 'PT35M');
});

test('userDataCausesReplacement follows the spec, and the signal follows the id', () => {
  const idOf = (keys: string): string => {
    const stack = new TestStack();
    stack.boot(keys).attach(stack.instance({ userDataCausesReplacement: true }));
    const out = new Synthesized(stack);
    const instance = out.only('Instance');
    assert.ok(out.userData(instance).includes(instance.id));
    assert.deepEqual(new Synthesized(stack).template, out.template);
    return instance.id;
  };
  const first = idOf('env: {A: one}');
  assert.equal(idOf('env: {A: one}'), first);
  assert.notEqual(idOf('env: {A: two}'), first);
});

test('a launch template signals the group that comes to use it, and gets a role if it needs one', () => {
  const stack = new TestStack();
  const launchTemplate = new ec2.LaunchTemplate(stack, 'Template', MACHINE);
  stack.boot('', { reportTo: new logs.LogGroup(stack, 'Boots') }).attach(launchTemplate);
  stack.group({ launchTemplate });
  const out = new Synthesized(stack);
  assert.ok(out.userData().includes(out.only('AutoScalingGroup').id));
  assert.equal(out.only('AutoScalingGroup').CreationPolicy?.ResourceSignal.Count, 1);
  assert.ok(JSON.stringify(out.only('LaunchTemplate').Properties).includes(out.only('InstanceProfile').id));
  assert.ok(out.only('LaunchTemplate').DependsOn?.includes(out.only('Policy').id));
});

test('groups that share a launch template each wait, and their instances find out whom to signal', () => {
  const stack = new TestStack();
  const launchTemplate = new ec2.LaunchTemplate(stack, 'Template', MACHINE);
  stack.group({ launchTemplate, minCapacity: 2 }, 'Blue');
  stack.group({ launchTemplate, minCapacity: 4 }, 'Green');
  stack.boot().attach(launchTemplate);
  const out = new Synthesized(stack);
  assert.deepEqual(out.permissions(), ['ec2:DescribeTags *']);
  assert.doesNotMatch(out.userData(), /Blue|Green/);
  assert.deepEqual(out.all('AutoScalingGroup').map((group) => group.CreationPolicy?.ResourceSignal.Count), [2, 4]);
});

test('one of the groups that share a launch template is refused', () => {
  const stack = new TestStack();
  const launchTemplate = new ec2.LaunchTemplate(stack, 'Template', MACHINE);
  stack.boot().attach(stack.group({ launchTemplate }, 'Blue'));
  stack.group({ launchTemplate }, 'Green');
  assert.match(new Synthesized(stack).messages('error'), /Web\/Green\/ASG uses the same launch template/);
});

test('each launch template of mixed instances gets the user data', () => {
  const stack = new TestStack();
  const [launchTemplate, other] = ['Main', 'Other'].map((id) => new ec2.LaunchTemplate(stack, id, MACHINE));
  const launchTemplateOverrides = [{ instanceType: new ec2.InstanceType('m5.large'), launchTemplate: other }];
  stack.boot().attach(stack.group({ mixedInstancesPolicy: { launchTemplate, launchTemplateOverrides } }));
  const out = new Synthesized(stack);
  assert.deepEqual(out.all('LaunchTemplate').map((template) => out.userData(template).includes(out.only('AutoScalingGroup').id)), [true, true]);
});

test('what cannot boot from a spec is refused at once, with the reason', () => {
  const stack = new TestStack();
  const boot = stack.boot();
  const imported = ec2.LaunchTemplate.fromLaunchTemplateAttributes(stack, 'Imported', { launchTemplateId: 'lt-0123456789abcdef0' });
  const attached = stack.group({}, 'Attached');
  boot.attach(attached);
  const refused: [Parameters<typeof boot.attach>[0], RegExp][] = [
    [imported as ec2.LaunchTemplate, /Web\/Imported: give an AutoScalingGroup/],
    [stack.group({ launchTemplate: imported }), /its launch template is imported/],
    [stack.instance({ machineImage: ec2.MachineImage.genericWindows({ 'eu-west-1': 'ami-0123456789abcdef0' }) }), /runs Windows/],
    [new ec2.BastionHostLinux(stack, 'Bastion', { vpc: stack.vpc }) as unknown as ec2.Instance, /such as Web\/Bastion\/Resource$/],
    [attached, /has a spec already/],
  ];
  for (const [target, reason] of refused) {
    assert.throws(() => {
      boot.attach(target);
    }, reason);
  }
});

test('a spec that is attached to nothing is a warning', () => {
  const stack = new TestStack();
  stack.boot();
  assert.match(new Synthesized(stack).messages('warning'), /Nothing boots from/);
});
