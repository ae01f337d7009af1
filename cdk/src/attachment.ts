import { createHash } from 'node:crypto';
import { Annotations, IAspect, Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { IConstruct, IValidation } from 'constructs';
import { assetsDir, publish } from './assets';
import { Binary } from './binary';
import { build } from './build';
import { annotate, hasErrors } from './findings';
import { Holder, resourceOf } from './holder';
import { isGroup, isInstance, LauncherView } from './launcher';
import type { LiftoffProps } from './liftoff';
import { mapValues } from './objects';
import { Grant, Result } from './protocol';
import { Refs } from './refs';
import { ASSET_PLACE, requestFor } from './request';

/** The length of the hash that userDataCausesReplacement puts after an instance's logical id. */
const ID_HASH_LENGTH = 16;

/**
 * One spec on one holder. It builds as an aspect: by then the app has added its user data,
 * and assets, grants and references to other stacks can still be added.
 */
export class Attachment implements IAspect, IValidation {
  private readonly stack: Stack;
  private readonly refs: Refs;
  /** The app's own user data, as the last build had it. */
  private builtFrom?: string;

  public constructor(
    private readonly binary: Binary,
    private readonly props: LiftoffProps,
    private readonly target: IConstruct,
    private readonly holder: Holder,
  ) {
    this.stack = holder.resource.stack;
    this.refs = new Refs(this.stack);
  }

  public visit(): void {
    if (!this.isCurrent()) {
      this.wire();
      this.builtFrom = this.added();
    }
  }

  public validate(): string[] {
    return this.isCurrent() ? [] : ['User data was added after liftoff had built it, and would be lost. Add it outside an aspect, or from an aspect that visits this construct.'];
  }

  private isCurrent(): boolean {
    return this.builtFrom === this.added();
  }

  private added(): string {
    return JSON.stringify(this.stack.resolve(this.holder.userData.render()));
  }

  private wire(): void {
    const launchers = this.holder.launchers();
    const attached = resourceOf(this.target);
    const other = launchers.find((launcher) => launcher !== attached);
    if (isGroup(attached) && other) {
      Annotations.of(this.target).addError(
        `${other.node.path} uses the same launch template, so it would boot from this spec too.\n` +
          '  hint: attach the launch template itself, or give each group its own',
      );
      return;
    }
    // User data can name only one resource, and only of its own stack.
    const discover = launchers.length !== 1 || launchers[0].stack !== this.stack;
    this.followUserDataInLogicalId();

    const views = launchers.map((launcher) => new LauncherView(launcher));
    const results = (views.length > 0 ? views : [undefined]).map((view) => this.build(view, discover));
    const findings = results.flatMap((result) => result.findings);
    annotate(this.target, findings);
    if (hasErrors(findings)) {
      return;
    }
    if (new Set(results.map((result) => JSON.stringify(result.user_data))).size > 1) {
      Annotations.of(this.target).addError('What uses this launch template waits for different lengths of time.\n  hint: give the Liftoff a timeout');
      return;
    }
    views.forEach((view, i) => {
      view.setPolicies(results[i].policies);
    });
    const [{ assets, user_data, grants }] = results;
    this.refs.bind(ASSET_PLACE, publish(this.stack, assets) ?? '');
    this.holder.setUserData(this.refs.toText(user_data));
    this.grant(grants);
  }

  private build(view: LauncherView | undefined, discover: boolean): Result {
    const { spec, baseDir } = this.props;
    const launcher = view && { id: view.id, resource: view.resource };
    return build(this.binary, { spec, baseDir, assetsDir: assetsDir(this.stack) }, { ...requestFor(this.props, this.holder, this.refs), launcher, discover });
  }

  /**
   * Under userDataCausesReplacement the CDK hashes only the user data that it knows of, so a changed
   * spec would replace nothing. The user data names the id, so a first build gives the hash.
   */
  private followUserDataInLogicalId(): void {
    const instance = this.holder.resource;
    if (!isInstance(instance)) {
      return;
    }
    const plain = this.stack.getLogicalId(instance);
    if (!new RegExp(`^${plain}[0-9a-f]{${ID_HASH_LENGTH}}$`).test(this.stack.resolve(instance.logicalId) as string)) {
      return;
    }
    instance.overrideLogicalId(plain);
    const { user_data, findings } = this.build(new LauncherView(instance), false);
    if (!hasErrors(findings)) {
      this.refs.bind(ASSET_PLACE, ASSET_PLACE);
      const resolved = JSON.stringify(this.stack.resolve(this.refs.toText(user_data)));
      instance.overrideLogicalId(plain + createHash('sha256').update(resolved).digest('hex').slice(0, ID_HASH_LENGTH));
    }
  }

  private grant(grants: Grant[]): void {
    for (const { actions, resources, conditions } of grants) {
      const { policyDependable } = this.holder.role().addToPrincipalPolicy(
        new PolicyStatement({
          actions,
          resources: resources.map((resource) => this.refs.toText(resource)),
          conditions: conditions && mapValues(conditions, (keys) => mapValues(keys, (value) => this.refs.toText(value))),
        }),
      );
      // Every launcher refers to the holder, so no instance starts before it has the right.
      if (policyDependable) {
        this.holder.resource.node.addDependency(policyDependable);
      }
    }
  }
}
