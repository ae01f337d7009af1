import { CfnResource, Stack, Token } from 'aws-cdk-lib';
import { CfnAutoScalingGroup } from 'aws-cdk-lib/aws-autoscaling';
import { CfnInstance } from 'aws-cdk-lib/aws-ec2';
import { IConstruct } from 'constructs';
import { JsonObject, Policies } from './protocol';

/** What starts instances, and can wait for their signals. */
export type Launcher = CfnAutoScalingGroup | CfnInstance;

export function isGroup(construct: IConstruct): construct is CfnAutoScalingGroup {
  return CfnResource.isCfnResource(construct) && construct.cfnResourceType === CfnAutoScalingGroup.CFN_RESOURCE_TYPE_NAME;
}

export function isInstance(construct: IConstruct): construct is CfnInstance {
  return CfnResource.isCfnResource(construct) && construct.cfnResourceType === CfnInstance.CFN_RESOURCE_TYPE_NAME;
}

interface Specification {
  readonly launchTemplateId?: string;
}

interface MixedInstances {
  readonly launchTemplate?: {
    readonly launchTemplateSpecification?: Specification;
    readonly overrides?: { readonly launchTemplateSpecification?: Specification }[];
  };
}

/** Lists the launch templates that it may use. One that is given by name has no id. */
export function launchTemplateIds(launcher: Launcher): (string | undefined)[] {
  const mixed = isGroup(launcher) ? (launcher.mixedInstancesPolicy as MixedInstances | undefined)?.launchTemplate : undefined;
  const overrides = Array.isArray(mixed?.overrides) ? mixed.overrides : [];
  const specifications = [launcher.launchTemplate as Specification | undefined, ...[mixed, ...overrides].map((user) => user?.launchTemplateSpecification)];
  return [...new Set(specifications.filter((specification) => specification !== undefined).map(({ launchTemplateId }) => launchTemplateId))];
}

/** Translates a launcher's size and policies to the template's spelling, and policies back to the CDK's. */
export class LauncherView {
  public readonly id: string;
  public readonly resource: JsonObject;
  private readonly stack: Stack;
  /** By the JSON that each resolves to. A policy that repeats a size gets the token, which may be another stack's. */
  private readonly tokens = new Map<string, unknown>();

  public constructor(private readonly launcher: Launcher) {
    this.stack = launcher.stack;
    this.id = this.stack.resolve(launcher.logicalId) as string;
    const { creationPolicy, updatePolicy } = launcher.cfnOptions;
    const properties = isGroup(launcher) ? sizeOf(launcher) : {};
    this.resource = this.toTemplate({ type: launcher.cfnResourceType, properties, creationPolicy, updatePolicy }) as JsonObject;
  }

  public setPolicies({ CreationPolicy, UpdatePolicy }: Policies): void {
    const options = this.launcher.cfnOptions;
    options.creationPolicy = (this.fromTemplate(CreationPolicy) as typeof options.creationPolicy) ?? options.creationPolicy;
    options.updatePolicy = (this.fromTemplate(UpdatePolicy) as typeof options.updatePolicy) ?? options.updatePolicy;
  }

  private toTemplate(value: unknown): unknown {
    if (!Token.isUnresolved(value)) {
      return respell(value, (initial) => initial.toUpperCase(), (item) => this.toTemplate(item));
    }
    const resolved: unknown = this.stack.resolve(value);
    if (typeof resolved === 'object') {
      this.tokens.set(JSON.stringify(resolved), value);
    }
    return resolved;
  }

  private fromTemplate(value: unknown): unknown {
    const json = JSON.stringify(value);
    if (this.tokens.has(json)) {
      return this.tokens.get(json);
    }
    if (/^\{"(Ref"|Fn::)/.test(json)) {
      return Token.asAny(value);
    }
    return respell(value, (initial) => initial.toLowerCase(), (item) => this.fromTemplate(item));
  }
}

function sizeOf({ minSize, maxSize, desiredCapacity, desiredCapacityType, mixedInstancesPolicy }: CfnAutoScalingGroup): object {
  return { minSize, maxSize, desiredCapacity, desiredCapacityType, mixedInstancesPolicy };
}

/** Changes the first letter of each key, and passes each item on. */
function respell(value: unknown, initial: (letter: string) => string, next: (item: unknown) => unknown): unknown {
  if (Array.isArray(value)) {
    return value.map(next);
  }
  if (value === null || typeof value !== 'object') {
    return value;
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.replace(/^./, initial), next(item)]));
}
