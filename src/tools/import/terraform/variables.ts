import { at } from '../../../core/plain-data.js';
import { Blank, stringOf } from '../convert/blank.js';
import { attempt } from '../convert/operations.js';
import { evaluateBody, evaluateNode, type Scope } from './evaluate.js';
import { parseTemplate } from './syntax.js';
import { convert } from './types.js';

/** The value of `var.<name>`, from what was given for it or else from its declaration. */
export function variableValue(name: string, declaration: unknown, given: unknown, scope: Scope): unknown {
  const what = `var.${name}`;
  const says = (key: string): string => stringOf(at(declaration, key));
  if (says('sensitive') === 'true' || says('ephemeral') === 'true') return Blank.secret(what);
  const isLeftOut = given === undefined || (given === null && says('nullable') === 'false');
  const value = isLeftOut ? evaluateBody(at(declaration, 'default'), scope) : given;
  if (value === undefined) {
    return Blank.unknown(
      what,
      declaration ? 'has no default; add a .tfvars file' : 'is not declared in these files',
    );
  }
  const type = at(declaration, 'type');
  if (typeof type !== 'string') return value;
  return attempt(what, () => {
    const template = parseTemplate(type.startsWith('${') ? type : `\${${type}}`);
    const constraint = template.kind === 'template' ? template.items[0] : undefined;
    return convert(value, constraint, (node) => evaluateNode(node, scope));
  });
}
