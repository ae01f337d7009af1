import { Token } from 'aws-cdk-lib';
import { InstanceArchitecture, InstanceType } from 'aws-cdk-lib/aws-ec2';
import { IKey } from 'aws-cdk-lib/aws-kms';
import { Holder } from './holder';
import type { LiftoffProps } from './liftoff';
import { mapValues } from './objects';
import { partsOf } from './parts';
import { Report, Request, Secret, VERSION } from './protocol';
import { Refs } from './refs';

/** The ref for where the assets are, which the CDK tells only once it has been given one. */
export const ASSET_PLACE = 'CdkAssetPlace';

const AGENTS = { [InstanceArchitecture.X86_64]: 'amd64', [InstanceArchitecture.ARM_64]: 'arm64' };

/** Says all that the app knows, but for who waits. */
export function requestFor(props: LiftoffProps, holder: Holder, refs: Refs): Omit<Request, 'launcher' | 'discover'> {
  return {
    version: VERSION,
    refs: Object.fromEntries(Object.entries(props.refs ?? {}).map(([name, value]) => [name, refs.toValue(text(name, value))])),
    secrets: mapValues(props.secrets ?? {}, (given) => secret(given, refs)),
    report: report(props.reportTo, refs),
    timeout: props.timeout && `${props.timeout.toSeconds()}s`,
    parts: partsOf(holder.userData.render(), holder.resource.stack, refs),
    secret_refs: refs.secretNames(),
    assets: [{ text: 's3://' }, { ref: ASSET_PLACE }],
    agents: (props.agents ?? architectures(holder.instanceType)).map((architecture) => AGENTS[architecture]),
  };
}

/** An app in plain JavaScript may give anything. */
function text(name: string, value: unknown): string {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
    throw new Error(`refs.${name} must be a string, such as bucket.bucketName`);
  }
  return String(value);
}

function secret(given: NonNullable<LiftoffProps['secrets']>[string], refs: Refs): Secret {
  const { secretArn, parameterArn, encryptionKey } = given as { secretArn?: string; parameterArn?: string; encryptionKey?: IKey };
  const kms_key = encryptionKey && refs.toValue(encryptionKey.keyArn);
  if (secretArn !== undefined) {
    return { secretsmanager: refs.toValue(secretArn), kms_key };
  }
  if (parameterArn !== undefined) {
    return { ssm: refs.toValue(parameterArn), kms_key };
  }
  throw new Error('Each of secrets must be a Secrets Manager secret or an SSM parameter: the construct itself, and not its value or its name');
}

function report(store: LiftoffProps['reportTo'], refs: Refs): Report {
  if (store === undefined) {
    return {};
  }
  const { logGroupName, bucketName, encryptionKey } = store as { logGroupName?: string; bucketName?: string; encryptionKey?: IKey };
  if (logGroupName !== undefined) {
    return { log_group: refs.toValue(logGroupName) };
  }
  if (bucketName !== undefined) {
    return { s3: refs.toValue(`s3://${bucketName}/liftoff`), kms_key: encryptionKey && refs.toValue(encryptionKey.keyArn) };
  }
  throw new Error('reportTo must be a log group or a bucket: the construct itself, and not its name');
}

function architectures(instanceType: string | undefined): InstanceArchitecture[] {
  if (instanceType === undefined || Token.isUnresolved(instanceType)) {
    return [InstanceArchitecture.X86_64, InstanceArchitecture.ARM_64];
  }
  return [new InstanceType(instanceType).architecture];
}
