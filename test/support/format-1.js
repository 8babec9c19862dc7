/** Takes a store's tables back to what format 1 had. Its proofs are lost. */
export async function backToFormat1({ sql }) {
  await sql('delete from proofs');
  await sql('alter table proofs drop column bundle');
  for (const column of ['proof_seq', 'lone_proofs_until', 'instance_seq', 'audit_latest', 'audit_lag'])
    await sql(`alter table head drop column ${column}`);
  await sql('update head set version = 1');
}
