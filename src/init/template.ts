// The configuration that `init` writes. Every name from elsewhere is quoted, and every description is one comment line.
import { resolve } from 'node:path';
import { visible } from '../encoding/text.js';
import type { DraftAction } from './draft.js';
import { ISSUER, type Plan } from './plan.js';

const ABOUT_LENGTH = 100;

const text = (value: string): string => visible(JSON.stringify(value));
const key = (name: string): string => (/^[A-Za-z_][\w.-]*$/.test(name) ? name : text(name));

function comment(words: string): string {
  const line = words.trim().replace(/\s+/g, ' ');
  return `# ${visible(line.slice(0, ABOUT_LENGTH))}${line.length > ABOUT_LENGTH ? '…' : ''}`;
}

function actionLines({ capability, scope, about, fields }: DraftAction): string[] {
  return [
    ...(about === undefined ? [] : [`  ${comment(about)}`]),
    `  ${key(capability)}:`,
    '    material: all',
    ...(scope === undefined ? [] : [`    scope: ${text(scope)}`]),
    ...(fields.length > 0 ? ['    fields:'] : []),
    ...fields.map(
      ([name, { at = '', type }]) => `      ${key(name)}: { at: ${text(at)}${type ? `, type: ${type}` : ''} }`,
    ),
  ];
}

function upstreamLines({ upstream, upstreamToken }: Plan): string[] {
  if (upstream === undefined) return [];
  const headers = (file: string): string => `headers: { authorization: { file: ${text(file)}, prefix: "Bearer " } }`;
  return [
    `  upstream: ${text(upstream)}`,
    "  # The gate's own credential. The agent's token never goes upstream, and the agent must have no other way there.",
    upstreamToken === undefined ? `  # ${headers('upstream.token')}` : `  ${headers(resolve(upstreamToken))}`,
  ];
}

function gateLines(plan: Plan): string[] {
  const { actions, refusals = [] } = plan;
  const routes = actions.flatMap(({ route }) => route ?? []);
  return [
    'gate:',
    '  # How long a held call waits for you before it is answered. Without this it is answered at once.',
    '  # wait: 30s',
    '  timeout: 5m',
    ...upstreamLines(plan),
    ...(routes.length > 0
      ? [
          '  # A request that matches none of these is refused. But a parameter matches any segment: with no route of its own,',
          '  # /orders/purge would run as /orders/{id}. So never delete a route: put `refuse: true` in place of all that',
          '  # follows its path. Add such a route for any operation of the API that is missing here.',
          '  routes:',
        ]
      : []),
    ...routes.map(
      ({ method, path, capability, headers, contentType }) =>
        `    - { method: ${method}, path: ${text(path)}, capability: ${text(capability)}${headers ? `, headers: [${headers.map(text).join(', ')}]` : ''}${contentType ? `, contentType: ${contentType}` : ''} }`,
    ),
    ...refusals.map(({ method, path }) => `    - { method: ${method}, path: ${text(path)}, refuse: true }`),
  ];
}

export function configText(plan: Plan): string {
  const { mode, recipient, base, user, actions, skipped } = plan;
  const lines = [
    '# After a change, run `warranto check` on this file, and then restart or send SIGHUP.',
    '',
    '# The name that tokens must be made out to.',
    `recipients: [${text(recipient)}]`,
    '',
    // A second `wrap` of one folder takes another port, and its links must follow it.
    ...(mode === 'wrap'
      ? []
      : ['# Where links lead. Start the gate with this --port.', `publicUrl: ${text(base)}`, '']),
    "# Which clock says when it is, and how far ahead an issuer's may run.",
    'clock: { source: this host, skewSeconds: 5 }',
    '',
    '# Holds, approvals and the audit log.',
    'store: sqlite:./warranto.db',
    '',
    'domains:',
    `  - issuer: ${text(ISSUER)}`,
    '    formats: [oauth]',
    ...(mode !== 'wrap'
      ? [
          '    # A client that you cannot change sends a token with no proof, so whoever has the token can use it.',
          '    bearer: true',
        ]
      : []),
    '    # Public keys only. The issuer raises authority, and the evaluator lowers it.',
    '    keys:',
    '      - { role: issuer, identity: issuer, file: issuer.pub.jwk }',
    '      - { role: evaluator, identity: evaluator, file: evaluator.pub.jwk }',
    '    # in-loop: each call waits for an approver. on-loop: it runs at once.',
    '    baseline:',
    ...actions.map(
      ({ capability, seemsReadOnly }) =>
        `      ${key(capability)}: in-loop${seemsReadOnly ? " # only reads, by the server's own word" : ''}`,
    ),
    '',
    'approvers:',
    `  - { identity: ${text(user)}, file: approver.pub.jwk, passkeys: true, users: [${text(user)}] }`,
    '',
    '# Who may read the audit log, every hold and every grant in the console.',
    `operators: [${text(user)}]`,
    '',
    '# What is not listed here is hidden and refused. To let only some calls of an action run at once, make it on-loop',
    '# above, and give it conditions such as:',
    '#   unattended: [{ key: amount, max: 100 }, { key: path, pathUnder: /srv/drafts }]',
    'actions:',
    ...actions.flatMap(actionLines),
    ...skipped.map((why) => `  ${comment(`Left out: ${why}`)}`),
    '',
    ...gateLines(plan),
  ];
  return `${lines.join('\n')}\n`;
}
