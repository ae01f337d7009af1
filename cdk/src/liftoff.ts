import { Annotations, AspectPriority, Aspects, Duration } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as logs from 'aws-cdk-lib/aws-logs';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import * as ssm from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { Attachment } from './attachment';
import { Binary } from './binary';
import { holdersOf, resourceOf } from './holder';

/** Late enough to see what other aspects add, and before those that only check. */
const BUILD_PRIORITY = AspectPriority.READONLY - 1;

/** A spec, and the values that the app gives it. */
export interface LiftoffProps {
  /** The path of the spec. A relative path starts at the folder in which the app runs. */
  readonly spec: string;

  /**
   * A value for each `{ref: NAME}` of the spec. A value may hold tokens.
   *
   * @default - the spec has no refs but pseudo parameters
   */
  readonly refs?: Record<string, string>;

  /**
   * Secrets and parameters, by the names that the spec's steps and files use.
   *
   * The instance fetches each value itself, so none reaches the template.
   *
   * @default - only the spec's own
   */
  readonly secrets?: Record<string, secretsmanager.ISecret | ssm.IParameter>;

  /**
   * Where an instance stores the report of its boot before it signals.
   *
   * @default - as the spec's `report` says
   */
  readonly reportTo?: logs.ILogGroup | s3.IBucket;

  /**
   * How long a boot may take before it fails. The stack's own timeouts follow from it.
   *
   * @default - the spec's `signal.timeout`, or else what the target's signal timeout allows, or else 30 minutes
   */
  readonly timeout?: Duration;

  /**
   * The architectures whose agent travels as an asset. Give an empty list if the image has the agent baked in.
   *
   * @default - that of the instance type, or both if it is not known; none if the spec has the key `agent`
   */
  readonly agents?: ec2.InstanceArchitecture[];

  /**
   * A folder that holds the spec, from anywhere in which its files may come.
   *
   * @default - the spec's own folder
   */
  readonly baseDir?: string;
}

/** Boots instances from a liftoff spec, and makes the stack wait for the verdict of each. */
export class Liftoff extends Construct {
  private readonly binary = Binary.find();
  private attached = false;

  public constructor(
    scope: Construct,
    id: string,
    private readonly props: LiftoffProps,
  ) {
    super(scope, id);
    if (!props.spec) {
      throw new Error(`${this.node.path} needs spec, the path of a file such as boot/liftoff.yaml`);
    }
    this.node.addValidation({
      validate: () => {
        if (!this.attached) {
          Annotations.of(this).addWarningV2('liftoff:unattached', `Nothing boots from ${props.spec}: call attach with a group, an instance or a launch template`);
        }
        return [];
      },
    });
  }

  /**
   * Gives the target its user data, its creation and update policies, and the permissions that the spec needs.
   *
   * The spec is built when the app is synthesized, so `addUserData` works before and after this call.
   *
   * @param target what launches the instances
   */
  public attach(target: autoscaling.AutoScalingGroup | ec2.Instance | ec2.LaunchTemplate): void {
    for (const holder of holdersOf(target)) {
      const attachment = new Attachment(this.binary, this.props, target, holder);
      Aspects.of(resourceOf(target)).add(attachment, { priority: BUILD_PRIORITY });
      target.node.addValidation(attachment);
    }
    this.attached = true;
  }
}
