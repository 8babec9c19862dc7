// The floor of a decision: parse what is new, check its signatures, and make one durable insert for each answer.
// It checks no link, limit, time or replay, and knows one stopped user and one amount that needs approval.
import { constants, createPublicKey, verify } from 'node:crypto';
import sodium from 'sodium-native';
import { bareLog } from './bare-store.js';

const HOLD_ID = '0'.repeat(32);
const UNATTENDED = 100;
const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };

const decoded = (text) => Buffer.from(text, 'base64url');
const header = (token) => JSON.parse(decoded(token.slice(0, token.indexOf('.'))));
const claims = (token) => JSON.parse(decoded(token.slice(token.indexOf('.') + 1, token.lastIndexOf('.'))));
const signature = (token) => token.slice(token.lastIndexOf('.') + 1);

/** Imports a key, and gives the check of a token's signature under it. */
function checker(jwk) {
  const key = jwk.kty === 'OKP' ? decoded(jwk.x) : createPublicKey({ key: jwk, format: 'jwk' });
  return (token) => {
    const [message, signed] = [
      Buffer.from(token.slice(0, token.lastIndexOf('.')), 'latin1'),
      decoded(signature(token)),
    ];
    if (jwk.kty === 'OKP') return sodium.crypto_sign_verify_detached(signed, message, key);
    const options = jwk.kty === 'EC' ? { dsaEncoding: 'ieee-p1363' } : header(token).alg === 'PS256' && PSS;
    return verify('sha256', message, { key, ...options }, signed);
  };
}

/** Gives the judge of a call. What it says must be `kept` is the new tokens, and the signature of each proof. */
export function bareJudge({ issuers: jwks, stopped }) {
  const issuers = new Map(jwks.map((jwk) => [jwk.kid, checker(jwk)]));
  const seen = new Map();

  function learn({ format, tokens, proof }) {
    let above, user;
    for (const token of tokens) {
      if (!token.includes('.')) return undefined;
      const check = format === 'aat' && above ? checker(above.cnf.jwk) : issuers.get(header(token).kid);
      if (!check(token)) return undefined;
      above = claims(token);
      user ??= above.sub;
    }
    const chain = { user, check: proof && checker(above.cnf.jwk ?? header(proof).jwk) };
    seen.set(tokens.at(-1), chain);
    return chain;
  }

  return (paths, { amount }) => {
    let [valid, kept] = [false, ''];
    for (const path of paths) {
      const known = seen.get(path.tokens.at(-1));
      const chain = known ?? learn(path);
      if (!chain || (path.proof && !(chain.check(path.proof) && claims(path.proof)))) continue;
      kept += (known ? '' : path.tokens.join()) + (path.proof ? signature(path.proof) : '');
      valid ||= chain.user !== stopped;
    }
    return { decision: !valid ? 'refuse' : amount > UNATTENDED ? 'hold' : 'allow', kept };
  };
}

/** It has one hold at a time. `text` is the arguments as they came, and `args` is what they parse to. */
export async function bareVerifier({ store, approver, ...trust }) {
  const [judge, isApprovers, { keep, close }] = [bareJudge(trust), checker(approver), await bareLog(store)];
  let approved = false;
  const verifier = {
    close,
    async submit(paths, args, text) {
      const { decision, kept } = judge(paths, args);
      await keep(kept + text);
      return { decision, id: HOLD_ID };
    },
    hold: () => ({ id: HOLD_ID, frozen: '' }),
    async dispose(signed) {
      approved = isApprovers(signed) && claims(signed).verb === 'approve';
      await keep(signed);
      return { recorded: approved };
    },
    async release(paths) {
      const { decision, kept } = judge(paths, {});
      const answer = { decision: approved ? decision : 'hold' };
      approved = false;
      await keep(kept);
      return answer;
    },
    report: async (outcome) => (await keep(outcome), { recorded: true }),
    /** What a gate does. It gives the text of what `run` gave, or of the answer that kept it from running. */
    async pass(paths, args, text, run) {
      const releasing = approved;
      const answer = await (releasing ? verifier.release(paths) : verifier.submit(paths, args, text));
      if (answer.decision !== 'allow') return JSON.stringify(answer);
      const result = await run();
      if (releasing) await verifier.report(result);
      return result;
    },
  };
  return verifier;
}
