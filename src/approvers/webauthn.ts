// WebAuthn's two ceremonies, each with user verification. The library loads at first use, since it is slow to.
import type * as WebAuthn from '@simplewebauthn/server';
import { fail } from '../core/fault.js';
import { sha256 } from '../crypto/hash.js';
import { quote } from '../encoding/text.js';
import type { Passkey } from '../store/passkeys.js';
import type { Assertion } from './statement.js';

/** Ed25519, ES256 and RS256, in COSE's numbers. */
const ALGORITHMS = [-8, -7, -257];

let library: typeof WebAuthn | undefined;

export function isWebAuthnLoaded(): boolean {
  return library !== undefined;
}

export async function loadWebAuthn(): Promise<typeof WebAuthn> {
  return (library ??= await import('@simplewebauthn/server'));
}

function refused(error: unknown): never {
  return fail('signature_invalid', `the passkey's answer does not verify: ${quote((error as Error).message)}`);
}

/** The console is never in a frame. The library lets a frame pass if the browser does not name its site. */
function checkUnframed(clientDataJSON: string): void {
  const { crossOrigin, topOrigin } = JSON.parse(Buffer.from(clientDataJSON, 'base64url').toString()) as {
    crossOrigin?: unknown;
    topOrigin?: unknown;
  };
  if (crossOrigin || topOrigin !== undefined) fail('signature_invalid', "it was made in another site's frame");
}

export function creationOptions(
  identity: string,
  origin: string,
  challenge: string,
  existing: readonly Passkey[],
): WebAuthn.PublicKeyCredentialCreationOptionsJSON {
  return {
    challenge,
    rp: { name: 'Warranto', id: new URL(origin).hostname },
    // Never the same twice, or enrolling for a second store on this host would overwrite the first passkey.
    user: { id: sha256(challenge), name: identity, displayName: identity },
    pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: 'public-key', alg })),
    authenticatorSelection: { residentKey: 'required', requireResidentKey: true, userVerification: 'required' },
    excludeCredentials: existing.map(({ id }) => ({ type: 'public-key', id })),
    attestation: 'none',
  };
}

export async function verifyCreation(
  response: WebAuthn.RegistrationResponseJSON,
  origin: string,
  challenge: string,
): Promise<Pick<Passkey, 'id' | 'publicKey' | 'rpId' | 'counter'>> {
  const { verifyRegistrationResponse } = await loadWebAuthn();
  const { decodeAttestationObject } = await import('@simplewebauthn/server/helpers');
  const rpId = new URL(origin).hostname;
  try {
    // We ask for no attestation, and the library would fetch the revocation lists that a certificate names.
    const attestation = decodeAttestationObject(
      new Uint8Array(Buffer.from(response.response.attestationObject, 'base64url')),
    );
    if (!['none', 'packed'].includes(attestation.get('fmt')) || attestation.get('attStmt').get('x5c'))
      throw new Error('it carries a certificate');
    const { registrationInfo } = await verifyRegistrationResponse({
      response,
      expectedChallenge: challenge,
      expectedOrigin: origin,
      expectedRPID: rpId,
      requireUserVerification: true,
      supportedAlgorithmIDs: ALGORITHMS,
    });
    if (!registrationInfo) throw new Error('its signature is wrong');
    checkUnframed(response.response.clientDataJSON);
    const { id, publicKey, counter } = registrationInfo.credential;
    if (!/^[\w-]{1,1364}$/.test(id)) throw new Error('its id is longer than 1023 bytes');
    return { id, publicKey: Buffer.from(publicKey).toString('base64url'), rpId, counter };
  } catch (error) {
    return refused(error);
  }
}

/** Returns the authenticator's count of its signatures, which must have risen past the passkey's. */
export async function verifyAssertion(
  { statement, authenticatorData, clientDataJSON, signature }: Assertion,
  { id, publicKey, rpId, counter }: Passkey,
  origin: string,
): Promise<number> {
  const { verifyAuthenticationResponse } = await loadWebAuthn();
  const { verified, authenticationInfo } = await verifyAuthenticationResponse({
    response: {
      id,
      rawId: id,
      type: 'public-key',
      clientExtensionResults: {},
      response: { authenticatorData, clientDataJSON, signature },
    },
    expectedChallenge: sha256(statement),
    expectedOrigin: origin,
    expectedRPID: rpId,
    requireUserVerification: true,
    credential: { id, publicKey: new Uint8Array(Buffer.from(publicKey, 'base64url')), counter },
  }).catch(refused);
  if (!verified) refused(new Error('its signature is wrong'));
  checkUnframed(clientDataJSON);
  return authenticationInfo.newCounter;
}
