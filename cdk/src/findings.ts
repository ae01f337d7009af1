import { Annotations } from 'aws-cdk-lib';
import { IConstruct } from 'constructs';
import { Finding } from './protocol';

/** Shows each finding as the CDK shows its own. An error fails `cdk synth`. */
export function annotate(scope: IConstruct, findings: Finding[]): void {
  const annotations = Annotations.of(scope);
  for (const finding of findings) {
    const id = `liftoff:${finding.rule}`;
    switch (finding.severity) {
      case 'error':
        annotations.addError(describe(finding));
        break;
      case 'warning':
        annotations.addWarningV2(id, describe(finding));
        break;
      case 'note':
        annotations.addInfoV2(id, describe(finding));
    }
  }
}

export function hasErrors(findings: Finding[]): boolean {
  return findings.some((finding) => finding.severity === 'error');
}

function describe({ file, line, column, message, rule, hint }: Finding): string {
  const position = [file, line, column].filter(Boolean).join(':');
  const lines = [`${position && `${position}: `}${message} [${rule}]`, ...(hint ? [`  hint: ${hint}`] : [])];
  // A finding may quote a file, which must not get to drive the terminal.
  return lines.map((text) => text.replace(/[\p{Cc}\p{Cf}]/gu, '\uFFFD')).join('\n');
}
