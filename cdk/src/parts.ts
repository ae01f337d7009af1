import { IResolvable, IResolveContext, Stack, StringConcat, Tokenization } from 'aws-cdk-lib';
import { Part } from './protocol';
import { Refs } from './refs';

/** What findings and the verdict call the user data that the app has added. */
const NAME = 'addUserData';

const MULTIPART = /^Content-Type: multipart\/mixed; boundary="(.+)"\n/;
const BODY_PART = /^Content-Type: ([^;\n]+).*\n(?:Content-Transfer-Encoding: (.+)\n)?\n?([^]*)$/;

/** Gives rendered user data as one part, or a MultipartUserData as one for each of its own. */
export function partsOf(rendered: string, stack: Stack, refs: Refs): Part[] {
  const part = (name: string, text: string, type?: string): Part => ({ name, type, content: refs.toValue(text), commands: text.startsWith('#!') });

  const boundary = MULTIPART.exec(rendered)?.[1];
  const bodies = boundary === undefined ? [] : rendered.split(`\n--${boundary}`).slice(1, -1);
  const matches = bodies.map((body) => BODY_PART.exec(body.slice(1)));
  // An archive that was written by hand is for liftoff to take apart. The CDK's own hides its parts in tokens.
  if (!matches.some((match) => match && argumentOfBase64(match[3], stack) !== undefined)) {
    return rendered.trim() === '' ? [] : [part(NAME, rendered)];
  }
  return matches.map((match, i) => {
    const name = `${NAME}-${i + 1}`;
    if (!match) {
      throw new Error(`Part ${i + 1} of a MultipartUserData in ${stack.node.path} does not start with its Content-Type`);
    }
    const [, type, encoding, body] = match;
    if (encoding !== 'base64') {
      return part(name, body, type);
    }
    return part(name, argumentOfBase64(body, stack) ?? Buffer.from(body, 'base64').toString(), type);
  });
}

/** Undoes `Fn.base64`, and leaves the tokens inside it as they are. */
function argumentOfBase64(text: string, stack: Stack): string | undefined {
  const fragments = Tokenization.reverseString(text);
  if (fragments.length !== 1 || !fragments.firstToken) {
    return undefined;
  }
  const call = Tokenization.resolve(fragments.firstToken, {
    scope: stack,
    resolver: {
      resolveToken: (token: IResolvable, context: IResolveContext): unknown => token.resolve(context),
      resolveString: (inner): unknown => inner.join(new StringConcat()),
      resolveList: (list): unknown => list,
    },
  }) as { 'Fn::Base64'?: string } | undefined;
  return call?.['Fn::Base64'];
}
