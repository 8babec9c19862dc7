// The members of a case that `evaluate` is given as files of their own.
import { parseLedger } from '../files/ledger-file.js';
import { presentedIn } from '../files/path-file.js';
import { parseJsonSource, readSource } from '../files/source.js';

export interface CaseFiles {
  ledger?: string;
  call?: string;
  path?: string[];
  format?: string;
}

export function membersIn({ ledger, call, path, format }: CaseFiles): Record<string, unknown> {
  return {
    ledger: ledger === undefined ? undefined : parseLedger(readSource(ledger)),
    call: call === undefined ? undefined : parseJsonSource(readSource(call), { arguments: true }),
    paths: path?.map((file) => presentedIn(readSource(file), format)),
  };
}
