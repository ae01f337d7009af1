import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { test } from 'node:test';
import { DefaultStackSynthesizer, NestedStack, Stage } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as logs from 'aws-cdk-lib/aws-logs';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import * as ssm from 'aws-cdk-lib/aws-ssm';
import { holdersOf } from '../src/holder';
import { Refs } from '../src/refs';
import { requestFor } from '../src/request';
import { MACHINE, newApp, Synthesized, TestStack } from './support';

const sha256 = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex');

/** Too much for user data, even compressed. */
const LARGE = Array.from({ length: 1000 }, (_, i) => sha256(String(i))).join('\n');

interface FileAsset {
  readonly source: { path: string };
  readonly destinations: Record<string, { objectKey: string }>;
}

function filesOf(manifest: string): FileAsset[] {
  return Object.values((JSON.parse(fs.readFileSync(manifest, 'utf8')) as { files: Record<string, FileAsset> }).files);
}

function withLargeFile(bucketPrefix = ''): Synthesized {
  const stack = new TestStack(newApp(), 'Web', { synthesizer: new DefaultStackSynthesizer({ fileAssetsBucketName: 'assets', bucketPrefix }) });
  stack.boot('files: [{source: large.txt, path: /srv/large.txt}]', {}, { 'large.txt': LARGE }).attach(stack.group());
  return new Synthesized(stack);
}

test('secrets and the report are granted exactly', () => {
  const stack = new TestStack();
  const secrets = {
    OWN: new secretsmanager.Secret(stack, 'Own', { encryptionKey: new kms.Key(stack, 'Key') }),
    NAMED: secretsmanager.Secret.fromSecretNameV2(stack, 'Named', 'prod/db'),
    PARAMETER: ssm.StringParameter.fromSecureStringParameterAttributes(stack, 'Parameter', { parameterName: '/prod/api' }),
  };
  const steps = 'steps: [{name: use, run: "true", secrets: [OWN, NAMED, PARAMETER]}]';
  stack.boot(steps, { secrets, reportTo: new logs.LogGroup(stack, 'Boots') }).attach(stack.group());
  const arn = (service: string, region = 'eu-west-1'): string => `arn:<AWS::Partition>:${service}:${region}:<AWS::AccountId>`;
  assert.deepEqual(new Synthesized(stack).permissions(), [
    'kms:Decrypt <Key.Arn>',
    `logs:CreateLogStream ${arn('logs', '<AWS::Region>')}:log-group:<Boots>:log-stream:i-*`,
    `logs:PutLogEvents ${arn('logs', '<AWS::Region>')}:log-group:<Boots>:log-stream:i-*`,
    'secretsmanager:GetSecretValue <Own>',
    `secretsmanager:GetSecretValue ${arn('secretsmanager')}:secret:prod/db-??????`,
    `ssm:GetParameter ${arn('ssm')}:parameter/prod/api`,
  ]);
});

test('reports to a bucket stay in one folder of it', () => {
  const stack = new TestStack();
  stack.boot('', { reportTo: new s3.Bucket(stack, 'Reports') }).attach(stack.group());
  assert.deepEqual(new Synthesized(stack).permissions(), ['s3:PutObject arn:<AWS::Partition>:s3:::<Reports>/liftoff/i-*.json']);
});

test("reports to a bucket may use the bucket's own key", () => {
  const stack = new TestStack();
  stack.boot('', { reportTo: new s3.Bucket(stack, 'Reports', { encryptionKey: new kms.Key(stack, 'Key') }) }).attach(stack.group());
  assert.ok(new Synthesized(stack).permissions().includes('kms:GenerateDataKey <Key.Arn>'));
});

test('a large file is an asset, and the role may read just what the assembly publishes', () => {
  const out = withLargeFile('team/');
  const keys = filesOf(path.join(out.directory, 'Web.assets.json'))
    .filter(({ source }) => !source.path.endsWith('.template.json'))
    .map(({ source, destinations }) => {
      const [{ objectKey }] = Object.values(destinations);
      assert.equal(objectKey, `team/${sha256(fs.readFileSync(path.join(out.directory, source.path)))}`);
      return objectKey;
    });
  assert.ok(keys.includes(`team/${sha256(LARGE)}`));
  assert.deepEqual(out.permissions(), keys.map((key) => `s3:GetObject arn:<AWS::Partition>:s3:::assets/${key}`).sort());
  assert.match(out.userData(), /s3:\/\/assets\/team\b/);
});

test('the assets of a nested stack within a stage are where its manifest says', () => {
  const stage = new Stage(newApp(), 'Prod');
  const stack = new TestStack(stage);
  const template = new ec2.LaunchTemplate(new NestedStack(stack, 'Inner'), 'Template', MACHINE);
  stack.boot('files: [{source: large.txt, path: /srv/large.txt}]', {}, { 'large.txt': LARGE }).attach(template);
  const { directory } = stage.synth();
  const { source } = filesOf(path.join(directory, `${stack.artifactId}.assets.json`)).find((file) => file.source.path.endsWith(sha256(LARGE))) ?? assert.fail('no asset');
  assert.equal(fs.readFileSync(path.join(directory, source.path), 'utf8'), LARGE);
});

test('a bucket prefix that is no folder is refused', () => {
  assert.throws(() => withLargeFile('team-'), /end any bucketPrefix with a slash/);
});

test('two apps give the same template', () => {
  assert.deepEqual(withLargeFile().template, withLargeFile().template);
});

test('the agent is that of the instance type, or both where that is unknown', () => {
  const agentsOf = (type?: string): string[] => {
    const stack = new TestStack();
    const [holder] = holdersOf(new ec2.LaunchTemplate(stack, 'Template', { instanceType: type ? new ec2.InstanceType(type) : undefined }));
    return requestFor({ spec: 'liftoff.yaml' }, holder, new Refs(stack)).agents;
  };
  assert.deepEqual(['m7i.large', 'm7g.large', undefined].map(agentsOf), [['amd64'], ['arm64'], ['amd64', 'arm64']]);
});
