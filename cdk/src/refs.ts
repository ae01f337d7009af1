import { Aws, Fn, Stack, Token } from 'aws-cdk-lib';
import { mapValues } from './objects';
import { Json, Piece, Value } from './protocol';

const PSEUDO_PARAMETERS: [name: string, token: string][] = [
  ['AWS::AccountId', Aws.ACCOUNT_ID],
  ['AWS::Partition', Aws.PARTITION],
  ['AWS::Region', Aws.REGION],
  ['AWS::StackId', Aws.STACK_ID],
  ['AWS::StackName', Aws.STACK_NAME],
  ['AWS::URLSuffix', Aws.URL_SUFFIX],
];

/**
 * What must reach the template as it is, and never be compressed or moved to an asset:
 * a string token, a number token within text, and a dynamic reference.
 */
const DEFERRED = /(\$\{Token\[[^\]]+\]\}|-1\.\d{10,16}e\+289|\{\{resolve:[^{}]*\}\})/;

const SECRET = /\{\{resolve:(secretsmanager|ssm-secure):/;

/** Turns the CDK's tokens into liftoff's refs, and back. */
export class Refs {
  private readonly tokens = new Map(PSEUDO_PARAMETERS);

  public constructor(private readonly stack: Stack) {}

  public toValue(text: string): Value {
    return text.split(DEFERRED).flatMap((fragment, i): Value => {
      if (i % 2 === 1) {
        return [this.toPiece(fragment)];
      }
      return fragment === '' ? [] : [{ text: fragment }];
    });
  }

  public toText(value: Value): string {
    return value.map((piece) => this.pieceToText(piece)).join('');
  }

  /** Names the refs so far that come to a secret's value. */
  public secretNames(): string[] {
    return [...this.tokens].filter(([, token]) => SECRET.test(JSON.stringify(this.stack.resolve(token)))).map(([name]) => name);
  }

  /** Fills a ref whose value is known only after the build. */
  public bind(name: string, text: string): void {
    this.tokens.set(name, text);
  }

  private toPiece(token: string): Piece {
    const resolved: unknown = this.stack.resolve(token);
    if (typeof resolved === 'number' || (typeof resolved === 'string' && !resolved.includes('{{resolve:'))) {
      return { text: String(resolved) };
    }
    // The token is kept, and not what it resolves to: a reference to another stack is not yet an import.
    const name = [...this.tokens].find(([, known]) => known === token)?.[0] ?? `CdkToken${this.tokens.size}`;
    this.tokens.set(name, token);
    return { ref: name };
  }

  private pieceToText(piece: Piece): string {
    if ('ref' in piece) {
      return this.token(piece.ref);
    }
    if ('base64' in piece) {
      return Fn.base64(this.toText(piece.base64));
    }
    if ('function' in piece) {
      return Token.asString(this.withTokens(piece.function));
    }
    return piece.text;
  }

  private token(name: string): string {
    return this.tokens.get(name) ?? Fn.ref(name);
  }

  private withTokens(json: Json): Json {
    if (Array.isArray(json)) {
      return json.map((item) => this.withTokens(item));
    }
    if (json === null || typeof json !== 'object') {
      return json;
    }
    return typeof json.Ref === 'string' ? this.token(json.Ref) : mapValues(json, (item) => this.withTokens(item));
  }
}
