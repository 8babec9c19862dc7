// The four verbs. Each signs the digest of the very text that the page drew the call from.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Verb } from '../../core/rules/consumption.js';
import { count } from '../../display/words.js';
import type { NOTE_LENGTH } from '../../formats/approver-token.js';
import { Notice, Problem, Section, useAction } from '../parts.js';
import { sign } from '../passkey.js';
import { ask } from '../server.js';

const LABELS: Record<Verb, string> = {
  approve: 'Approve',
  reject: 'Reject',
  defer: 'Defer',
  'request-changes': 'Request changes',
};
const DONE: Partial<Record<Verb, string>> = {
  defer: 'Deferred. The call stays open.',
  'request-changes': 'The agent is told when it next asks. The call stays open.',
};

interface DecideProps {
  instance: string;
  digest: string;
  verbs: readonly Verb[];
  passkeys: readonly string[];
  folded: number;
  onUnfold: () => void;
  onDone: () => void;
}

export function Decide({ instance, digest, verbs, passkeys, folded, onUnfold, onDone }: DecideProps): JSX.Element {
  const [note, setNote] = useState('');
  const [done, setDone] = useState<Verb>();
  const { busy, error, run } = useAction();
  const say = async (verb: Verb): Promise<void> => {
    setDone(undefined);
    if (verb === 'approve' && folded > 0) throw new Error('Part of the call is folded. Show everything first');
    if (verb === 'request-changes' && note.trim() === '')
      throw new Error('Write in the note what the agent should change');
    await ask(
      'dispose',
      await sign(
        { typ: 'warranto-disposition', verb, instance, frozen: digest, note: note.trim() || undefined },
        passkeys,
      ),
    );
    setNote('');
    setDone(verb);
    onDone();
  };
  return (
    <Section title="Your decision">
      {folded > 0 && verbs.includes('approve') && (
        <Notice tone="wary">
          <p>Folded: {count(folded, 'long text')}. You can approve only what has been shown.</p>
          <button onClick={onUnfold}>Show everything</button>
        </Notice>
      )}
      <label>
        Note <span class="quiet">(logged; the agent reads it only if you request changes)</span>
        <textarea
          rows={2}
          maxLength={2000 satisfies typeof NOTE_LENGTH}
          value={note}
          onInput={({ currentTarget }) => setNote(currentTarget.value)}
        />
      </label>
      <Problem error={error} />
      <div role="status">{done && DONE[done] && <Notice tone="plain">{DONE[done]}</Notice>}</div>
      <div class="verbs">
        {verbs.map((verb) => (
          <button
            key={verb}
            class={verb}
            aria-disabled={busy || (verb === 'approve' && folded > 0)}
            onClick={() => run(() => say(verb))}
          >
            {LABELS[verb]}
          </button>
        ))}
      </div>
      <p class="fine">
        Your passkey signs your decision and this exact call, whose SHA-256 is <code>{digest}</code>
      </p>
    </Section>
  );
}
