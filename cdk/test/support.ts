import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { App, Stack, StackProps, Stage } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { Liftoff, LiftoffProps } from '../src';
import { Json, JsonObject } from '../src/protocol';

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk-liftoff-'));
process.on('exit', () => {
  fs.rmSync(scratch, { recursive: true });
});

export const binary = process.env.LIFTOFF_TEST_BINARY ?? path.join(__dirname, '../liftoff');
process.env.LIFTOFF_BINARY = binary;
// The CDK's own validator is slow to start, and test/cdk in the checkout gives a template to cfn-lint.
process.env.CDK_VALIDATION = 'false';

/** Makes a folder of these files. */
export function folder(files: Record<string, string> = {}): string {
  const dir = fs.mkdtempSync(path.join(scratch, 'test-'));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

export const MACHINE = {
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.genericLinux({ 'eu-west-1': 'ami-0123456789abcdef0' }),
};

export function newApp(context: Record<string, boolean> = {}): App {
  return new App({ outdir: folder(), context: { '@aws-cdk/aws-autoscaling:generateLaunchTemplateInsteadOfLaunchConfig': true, ...context } });
}

export class TestStack extends Stack {
  public readonly vpc = ec2.Vpc.fromVpcAttributes(this, 'Vpc', { vpcId: 'vpc-12345678', availabilityZones: ['eu-west-1a'], privateSubnetIds: ['subnet-12345678'] });

  public constructor(app: Stage = newApp(), id = 'Web', props: StackProps = {}) {
    super(app, id, { env: { region: 'eu-west-1' }, ...props });
  }

  public group(props: Partial<autoscaling.AutoScalingGroupProps> = {}, id = 'Fleet'): autoscaling.AutoScalingGroup {
    const machine = (props.launchTemplate ?? props.mixedInstancesPolicy) ? {} : MACHINE;
    return new autoscaling.AutoScalingGroup(this, id, { vpc: this.vpc, ...machine, ...props });
  }

  public instance(props: Partial<ec2.InstanceProps> = {}): ec2.Instance {
    return new ec2.Instance(this, 'Server', { vpc: this.vpc, ...MACHINE, ...props });
  }

  /** It has no agent to pack, which is slow. test/cdk in the checkout boots an app that has. */
  public boot(keys = '', props: Partial<LiftoffProps> = {}, files: Record<string, string> = {}): Liftoff {
    const dir = folder({ 'liftoff.yaml': `version: 1\nparts: [install.sh]\n${keys}`, 'install.sh': '#!/bin/sh\nset -e\necho installing\n', ...files });
    return new Liftoff(this, 'Boot', { spec: path.join(dir, 'liftoff.yaml'), agents: [], ...props });
  }
}

export interface Resource {
  readonly id: string;
  readonly Type: string;
  readonly Properties: JsonObject;
  readonly DependsOn?: string[];
  readonly CreationPolicy?: Record<string, JsonObject>;
  readonly UpdatePolicy?: Record<string, JsonObject>;
}

/** A stack as `cdk synth` leaves it. */
export class Synthesized {
  public readonly directory: string;
  public readonly template: { Resources: Record<string, Omit<Resource, 'id'>> };
  private readonly annotations: { level: string; text: string }[];

  public constructor(stack: Stack) {
    const assembly = (stack.node.root as App).synth({ force: true });
    const artifact = assembly.getStackArtifact(stack.artifactId);
    this.directory = assembly.directory;
    this.template = artifact.template as typeof this.template;
    this.annotations = artifact.messages.map(({ level, entry }) => ({ level, text: entry.data as string }));
  }

  public messages(level: 'error' | 'warning' | 'info'): string {
    return this.annotations.filter((annotation) => annotation.level === level).map(({ text }) => text).join('\n');
  }

  public all(type: string): Resource[] {
    return Object.entries(this.template.Resources).map(([id, resource]) => ({ id, ...resource })).filter(({ Type }) => Type.endsWith(`::${type}`));
  }

  public only(type: string): Resource {
    assert.equal(this.all(type).length, 1, `resources of the type ${type}`);
    return this.all(type)[0];
  }

  /** The user data, with each function that is left as `<NAME>`. */
  public userData({ Properties } = this.only('LaunchTemplate')): string {
    assert.equal(this.messages('error'), '');
    const value = ((Properties.LaunchTemplateData as JsonObject | undefined) ?? Properties).UserData;
    return typeof value === 'string' ? Buffer.from(value, 'base64').toString() : flatten(value);
  }

  /** Each allowed action with each of its resources. */
  public permissions(): string[] {
    assert.equal(this.messages('error'), '');
    const statements = this.all('Policy').flatMap(({ Properties }) => (Properties.PolicyDocument as { Statement: Record<string, string | string[]>[] }).Statement);
    return statements.flatMap(({ Action, Resource }) => [Action].flat().flatMap((action) => [Resource].flat().map((resource) => `${action} ${flatten(resource)}`))).sort();
  }
}

function flatten(value: Json): string {
  if (typeof value === 'string') {
    return value;
  }
  const [[name, argument]] = Object.entries(value as JsonObject);
  if (name === 'Fn::Join') {
    const [separator, items] = argument as [string, Json[]];
    return items.map(flatten).join(separator);
  }
  if (name === 'Fn::Base64' || name === 'Fn::Sub') {
    return flatten(argument);
  }
  // Logical ids lose their hashes.
  const names = [argument].flat().map((item) => (typeof item === 'string' ? item.replace(/[0-9A-F]{8}$/, '') : JSON.stringify(item)));
  return `<${['Ref', 'Fn::GetAtt'].includes(name) ? '' : `${name} `}${names.join('.')}>`;
}
