import * as path from 'node:path';
import { Binary } from './binary';
import { Request, Result, VERSION } from './protocol';

export interface Paths {
  readonly spec: string;
  readonly baseDir?: string;
  readonly assetsDir: string;
}

/** Runs `liftoff build`. A mistake in the spec is among the result's findings, and anything else is thrown. */
export function build(binary: Binary, paths: Paths, request: Request): Result {
  const args = ['build', '--format=result', '--request=-', `--assets-dir=${paths.assetsDir}`];
  if (paths.baseDir !== undefined) {
    args.push(`--base-dir=${paths.baseDir}`);
  }
  const { stdout, stderr } = binary.run([...args, '--', path.normalize(paths.spec)], JSON.stringify(request));
  const result = parse(stdout);
  if (result?.version === VERSION) {
    return result;
  }
  const remedy = 'Use the liftoff and the cdk-liftoff of one release.';
  if (result?.version !== undefined) {
    throw new Error(`${binary.file} gives results of version ${result.version}, and cdk-liftoff reads version ${VERSION}. ${remedy}`);
  }
  if (!binary.run(['build', '--help']).stdout.includes('--request')) {
    throw new Error(`${binary.file} is too old for cdk-liftoff, or is not liftoff: its build has no --request. ${remedy}`);
  }
  throw new Error(`Cannot build ${paths.spec}: ${stderr.trim() || `${binary.file} ended without a result`}`);
}

function parse(stdout: string): Result | undefined {
  try {
    return JSON.parse(stdout) as Result;
  } catch {
    return undefined;
  }
}
