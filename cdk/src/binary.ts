import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';

/** The version of a package that was compiled in a checkout, and so belongs to no release. */
const UNRELEASED = '0.0.0';
const MAX_OUTPUT = 256 << 20;

const GO_SYSTEMS: Partial<Record<string, string>> = { win32: 'windows' };
const GO_ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64' };

export interface Output {
  readonly stdout: string;
  readonly stderr: string;
}

/** The liftoff program, which holds all the rules. */
export class Binary {
  /** Finds the one that `LIFTOFF_BINARY` names, or else the package's own. Nothing is downloaded. */
  public static find(packageRoot = path.dirname(__dirname), env = process.env): Binary {
    if (env.LIFTOFF_BINARY) {
      const file = path.resolve(env.LIFTOFF_BINARY);
      if (!fs.existsSync(file)) {
        throw new Error(`LIFTOFF_BINARY names ${file}, which does not exist. Correct it, or unset it to use the liftoff inside cdk-liftoff.`);
      }
      return new Binary(file);
    }
    const file = path.join(packageRoot, 'bin', bundledName());
    if (!fs.existsSync(file)) {
      throw new Error(
        `cdk-liftoff has no liftoff for this machine: ${file} is missing. ` +
          'Install the package that `make dist` builds, or set LIFTOFF_BINARY to the path of a liftoff.',
      );
    }
    makeExecutable(file);
    const binary = new Binary(file);
    binary.requireVersion(packageVersion(packageRoot));
    return binary;
  }

  private constructor(public readonly file: string) {}

  /** Gives the output whatever the exit status, since a build that finds errors still has a result. */
  public run(args: string[], input = ''): Output {
    const ran = spawnSync(this.file, args, { input, encoding: 'utf8', maxBuffer: MAX_OUTPUT });
    // A program that ends without reading its input has a better reason on standard error.
    if (ran.error && ran.status === null) {
      throw new Error(`Cannot run ${this.file}: ${ran.error.message}`);
    }
    return ran;
  }

  private requireVersion(wanted: string): void {
    if (wanted === UNRELEASED) {
      return;
    }
    const found = /^liftoff v?(\S+)/.exec(this.run(['version']).stdout)?.[1] ?? 'unknown';
    if (withoutBuildMetadata(found) !== withoutBuildMetadata(wanted)) {
      throw new Error(`cdk-liftoff ${wanted} needs liftoff ${wanted}, but the version of ${this.file} is ${found}. Install the package again.`);
    }
  }
}

/** The name that a release gives to liftoff for this machine. */
export function bundledName(platform: string = process.platform, arch: string = process.arch): string {
  return `liftoff-${GO_SYSTEMS[platform] ?? platform}-${GO_ARCHITECTURES[arch] ?? arch}${platform === 'win32' ? '.exe' : ''}`;
}

function packageVersion(packageRoot: string): string {
  return (JSON.parse(fs.readFileSync(path.join(packageRoot, 'package.json'), 'utf8')) as { version: string }).version;
}

/** npm drops a suffix such as +dirty. */
function withoutBuildMetadata(version: string): string {
  return version.replace(/\+.*/, '');
}

/** Not everything that unpacks a package keeps the modes of its files. */
function makeExecutable(file: string): void {
  try {
    fs.accessSync(file, fs.constants.X_OK);
  } catch {
    fs.chmodSync(file, 0o755);
  }
}
