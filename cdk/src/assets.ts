import * as path from 'node:path';
import { FileAssetPackaging, Stack, Stage } from 'aws-cdk-lib';
import { Asset } from './protocol';

/** The folder of the cloud assembly into which the build writes the assets. */
export function assetsDir(stack: Stack): string {
  return path.resolve(stageOf(stack).assetOutdir, 'asset.liftoff');
}

/**
 * Has the CDK publish each asset under liftoff's name for it, and gives BUCKET or BUCKET/PREFIX.
 * The class Asset would name it by a hash of its own.
 */
export function publish(stack: Stack, assets: Asset[]): string | undefined {
  const places = assets.map(({ name, sha256, agent }) => {
    const { bucketName, objectKey } = stack.synthesizer.addFileAsset({
      sourceHash: sha256,
      fileName: path.relative(stageOf(stack).outdir, path.join(assetsDir(stack), name)).replaceAll(path.sep, '/'),
      packaging: FileAssetPackaging.FILE,
      displayName: agent ? `liftoff agent (${agent})` : `liftoff asset ${sha256.slice(0, 8)}`,
    });
    const place = `${bucketName}/${objectKey}`;
    if (!place.endsWith(`/${name}`)) {
      throw new Error(
        `The synthesizer of ${stack.node.path} would store the asset ${name} as ${objectKey}, where an instance cannot find it. ` +
          'Use the DefaultStackSynthesizer, and end any bucketPrefix with a slash.',
      );
    }
    return place.slice(0, -`/${name}`.length);
  });
  return places.at(0);
}

function stageOf(stack: Stack): Stage {
  const stage = Stage.of(stack);
  if (!stage) {
    throw new Error(`${stack.node.path} is not inside an App, so it can have no assets`);
  }
  return stage;
}
