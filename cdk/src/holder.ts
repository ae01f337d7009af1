import { CfnResource, Token } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as iam from 'aws-cdk-lib/aws-iam';
import { IConstruct } from 'constructs';
import { isGroup, isInstance, Launcher, launchTemplateIds } from './launcher';

/** What has the UserData property: an instance, a launch template or a launch configuration. */
export interface Holder {
  readonly resource: CfnResource;
  /** What `addUserData` adds to. It is only read, since several holders may share one. */
  readonly userData: ec2.UserData;
  readonly instanceType?: string;
  /** The groups and instances of the app that start from it. */
  launchers(): Launcher[];
  /** The instances' role, which is made if there is none. */
  role(): iam.IRole;
  setUserData(base64: string): void;
}

const taken = new WeakSet<CfnResource>();

export function resourceOf(target: IConstruct): CfnResource {
  const resource = target.node.defaultChild;
  if (!resource || !CfnResource.isCfnResource(resource)) {
    throw notAttachable(target);
  }
  return resource;
}

/** Finds where the target's user data goes. A group with mixed instances may have several such places. */
export function holdersOf(target: IConstruct): Holder[] {
  const holders = find(target);
  if ((target as Partial<ec2.Instance>).osType === ec2.OperatingSystemType.WINDOWS) {
    throw new Error(`Cannot attach to ${target.node.path}: it runs Windows, and liftoff's agent is for Linux`);
  }
  for (const { resource } of holders) {
    if (taken.has(resource)) {
      throw new Error(`Cannot attach to ${target.node.path}: ${resource.node.path} has a spec already. Attach once, and join specs with the key extends.`);
    }
    taken.add(resource);
  }
  return holders;
}

// Resources are told apart by their type, since instanceof fails where an app has two copies of aws-cdk-lib.
function find(target: IConstruct): Holder[] {
  const resource = resourceOf(target);
  if (isInstance(resource)) {
    return [ofInstance(target as ec2.Instance, resource)];
  }
  if (isLaunchTemplate(resource)) {
    return [ofLaunchTemplate(target as ec2.LaunchTemplate, resource)];
  }
  if (!isGroup(resource)) {
    throw notAttachable(target);
  }
  const configuration = target.node.children.find(isLaunchConfiguration);
  if (configuration) {
    return [ofLaunchConfiguration(target as autoscaling.AutoScalingGroup, resource, configuration)];
  }
  const templates = target.node.root.node.findAll().filter(isLaunchTemplate);
  return launchTemplateIds(resource).map((id) => {
    const template = templates.find((candidate) => (candidate.node.scope as Partial<ec2.LaunchTemplate>).launchTemplateId === id);
    if (id === undefined || !template) {
      throw new Error(`Cannot attach to ${target.node.path}: its launch template is imported, so the app cannot set its user data. Make it with new LaunchTemplate.`);
    }
    return ofLaunchTemplate(template.node.scope as ec2.LaunchTemplate, template);
  });
}

function ofInstance(instance: ec2.Instance, resource: ec2.CfnInstance): Holder {
  return {
    resource,
    userData: instance.userData,
    instanceType: resource.instanceType,
    launchers: () => [resource],
    role: () => instance.role,
    setUserData: (base64) => (resource.userData = base64),
  };
}

function ofLaunchConfiguration(
  group: autoscaling.AutoScalingGroup,
  launcher: autoscaling.CfnAutoScalingGroup,
  resource: autoscaling.CfnLaunchConfiguration,
): Holder {
  return {
    resource,
    userData: group.userData,
    instanceType: resource.instanceType,
    launchers: () => [launcher],
    role: () => group.role,
    setUserData: (base64) => (resource.userData = base64),
  };
}

function ofLaunchTemplate(template: ec2.LaunchTemplate, resource: ec2.CfnLaunchTemplate): Holder {
  const data = (): ec2.CfnLaunchTemplate.LaunchTemplateDataProperty => {
    if (Token.isUnresolved(resource.launchTemplateData)) {
      throw new Error(`Cannot set the user data of ${template.node.path}: its launchTemplateData has been replaced by a token`);
    }
    return resource.launchTemplateData as ec2.CfnLaunchTemplate.LaunchTemplateDataProperty;
  };
  const addRole = (): iam.IRole => {
    if (data().iamInstanceProfile) {
      throw new Error(`Cannot grant what the spec needs: the instance profile of ${template.node.path} does not tell its role. Import it with fromInstanceProfileAttributes, and give the role.`);
    }
    const role = new iam.Role(template, 'BootRole', { assumedBy: new iam.ServicePrincipal('ec2.amazonaws.com') });
    const profile = new iam.InstanceProfile(template, 'BootProfile', { role });
    resource.launchTemplateData = { ...data(), iamInstanceProfile: { arn: profile.instanceProfileArn } };
    return role;
  };
  // A launch template may have no UserData object, and addUserData on its group would then throw.
  const userData = template.userData ?? Object.assign(template, { userData: ec2.UserData.forLinux() }).userData;
  let role = template.role;
  return {
    resource,
    userData,
    instanceType: template.instanceType?.toString(),
    launchers: () =>
      template.node.root.node
        .findAll()
        .filter((construct) => isGroup(construct) || isInstance(construct))
        .filter((launcher) => launchTemplateIds(launcher).includes(template.launchTemplateId)),
    role: () => (role ??= addRole()),
    setUserData: (base64) => (resource.launchTemplateData = { ...data(), userData: base64 }),
  };
}

function isLaunchTemplate(construct: IConstruct): construct is ec2.CfnLaunchTemplate {
  return CfnResource.isCfnResource(construct) && construct.cfnResourceType === ec2.CfnLaunchTemplate.CFN_RESOURCE_TYPE_NAME;
}

function isLaunchConfiguration(construct: IConstruct): construct is autoscaling.CfnLaunchConfiguration {
  return CfnResource.isCfnResource(construct) && construct.cfnResourceType === autoscaling.CfnLaunchConfiguration.CFN_RESOURCE_TYPE_NAME;
}

function notAttachable(target: IConstruct): Error {
  const inner = target.node.findAll().find((construct) => isGroup(construct) || isInstance(construct));
  const hint = inner && inner !== target ? `, such as ${inner.node.scope?.node.path ?? ''}` : '';
  return new Error(`Cannot attach to ${target.node.path}: give an AutoScalingGroup, an Instance or a LaunchTemplate that this app makes${hint}`);
}
