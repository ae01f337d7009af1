import assert from 'node:assert/strict';
import * as path from 'node:path';
import { test } from 'node:test';
import { Binary, bundledName } from '../src/binary';
import { build } from '../src/build';
import { Request } from '../src/protocol';
import { binary, folder } from './support';

/** A package whose binary is this script, without the right to be run. */
function packageWith(version: string, script: string): string {
  return folder({ 'package.json': JSON.stringify({ version }), [`bin/${bundledName()}`]: `#!/bin/sh\n${script}\n` });
}

function buildWith(program: Binary, request: Partial<Request> = { version: 1 }): void {
  build(program, { spec: path.join(folder({ 'liftoff.yaml': 'version: 1\n' }), 'liftoff.yaml'), assetsDir: folder() }, request as Request);
}

test('binaries have the names of a release', () => {
  assert.equal(bundledName('win32', 'x64'), 'liftoff-windows-amd64.exe');
  assert.equal(bundledName('darwin', 'arm64'), 'liftoff-darwin-arm64');
});

test("the package's own binary is found, unless LIFTOFF_BINARY names another", () => {
  const root = packageWith('1.2.0', 'echo liftoff v1.2.0+dirty');
  assert.equal(Binary.find(root, {}).file, path.join(root, 'bin', bundledName()));
  assert.equal(Binary.find(root, { LIFTOFF_BINARY: binary }).file, binary);
});

test('a missing binary is named, with a way out', () => {
  assert.throws(() => Binary.find(folder(), {}), /bin.liftoff-.* is missing.*LIFTOFF_BINARY/);
  assert.throws(() => Binary.find(folder(), { LIFTOFF_BINARY: '/nowhere/liftoff' }), /names \/nowhere\/liftoff, which does not exist/);
});

test('a binary of another release is refused', () => {
  assert.throws(() => Binary.find(packageWith('1.2.0', 'echo liftoff v1.1.0'), {}), /needs liftoff 1\.2\.0, but .* is 1\.1\.0/);
});

test('a binary that is too old or too new is told from a build that failed', () => {
  const cases: [Binary, RegExp, Partial<Request>?][] = [
    [Binary.find(packageWith('0.0.0', 'echo unknown flag >&2; exit 2'), {}), /is too old for cdk-liftoff/],
    [Binary.find(packageWith('0.0.0', `echo '{"version": 2}'`), {}), /results of version 2, and cdk-liftoff reads version 1/],
    [Binary.find(), /Cannot build .*version/, { version: 99 }],
  ];
  for (const [program, error, request] of cases) {
    assert.throws(() => {
      buildWith(program, request);
    }, error);
  }
});
