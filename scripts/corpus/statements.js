// What the draft says, in our words. A locator is the few words with which the sentence or clause opens there.
// The level "stated" marks a sentence that lays something down with no capitalised key word.
const SECTIONS = [
  [
    'explicit-inputs',
    'Evaluation Inputs',
    [
      ['inputs.explicit', 'MUST', "A verifier's decision MUST", 'Only stated inputs determine a decision.'],
      [
        'inputs.supplied',
        'MUST',
        'Anything the verifier needs',
        'Whatever else is needed is handed in, and never assumed.',
      ],
    ],
  ],
  [
    'frozen-call',
    'The Frozen Call',
    [
      [
        'call.bound',
        'stated',
        'Evaluation and consumption bind',
        'What is judged is the very call that was presented.',
      ],
      [
        'call.material',
        'MUST',
        'A verifier MUST compare',
        'A candidate is matched to the frozen call on its material fields, under a pinned profile.',
      ],
      [
        'call.no-inference',
        'MUST NOT',
        'It MUST NOT infer',
        'Names, descriptions and ids never make two calls the same, and what cannot be compared does not match.',
      ],
      [
        'call.authority',
        'MUST',
        'A verifier MUST be able',
        'A release is checked to have the authority that was approved.',
      ],
    ],
  ],
  [
    'evaluation-instant',
    'The Evaluation Instant',
    [
      [
        'instant.explicit',
        'stated',
        'The instant against which',
        'Validity is judged at the instant that is handed in.',
      ],
      [
        'instant.not-from-records',
        'MUST NOT',
        'It MUST NOT be derived',
        'The dates on records never stand in for the instant.',
      ],
    ],
  ],
  [
    'on-behalf-of-principal',
    'The On-Behalf-Of Principal',
    [
      ['principal.conveyed', 'MUST', 'Conveyed evaluation material', 'What is presented says for whom the agent acts.'],
      ['principal.whole', 'stated', 'Evaluation is against', 'Agent, skill, user and tier all have to match.'],
      [
        'principal.unit',
        'stated',
        'The unit of authority',
        'A grant is for one principal and one class of action.',
        { section: 'Terminology' },
      ],
    ],
  ],
  [
    'issuer-and-evaluator-keys',
    'Issuer and Evaluator Keys',
    [
      ['keys.issuer', 'stated', 'Authority-raising records (issuance', 'Only an issuer key raises authority.'],
      ['keys.evaluator', 'stated', 'Authority-lowering records (demotion', 'An evaluator key lowers authority.'],
      ['keys.one-role', 'MUST NOT', 'An identity MUST NOT', 'No identity has the keys of both roles.'],
    ],
  ],
  [
    'process-every-entry',
    'Process Every Entry or Refuse',
    [
      ['entries.every', 'MUST', 'A verifier MUST process', 'No token is accepted with an entry left unread.'],
      ['entries.unknown-type', 'MUST', 'An entry of a type', 'An entry of an unknown type refuses its token.'],
    ],
  ],
  [
    'fail-closed-per-path',
    'Fail Closed Per Path',
    [
      [
        'paths.whole-length',
        'MUST',
        'Where several delegation paths',
        'Each path is judged by itself, from end to end.',
      ],
      ['paths.one-suffices', 'stated', 'One fully valid path', 'A single good path is enough.'],
      ['paths.no-poison', 'MUST NOT', 'A broken path MUST', 'A bad path never cancels a good one.'],
      ['paths.no-excuse', 'MUST NOT', 'and a valid path MUST', 'A good path never covers for a bad one.'],
      ['paths.none', 'stated', 'Where no presented path', 'Without a good path there is no authority.'],
      [
        'paths.derived',
        'stated',
        'The lifecycle half of this',
        'What was delegated from a grant ranks no higher, and falls with it.',
      ],
    ],
  ],
  [
    'consumption',
    'Consumption Keyed to the Frozen Call',
    [
      [
        'consumption.only',
        'MUST',
        'An approval MUST be',
        'An approval is used up only when its own call is released or rejected, for its whole principal.',
      ],
      [
        'consumption.not-by-id',
        'MUST NOT',
        'Consumption MUST NOT',
        'An approval does not count as used because some record has its id.',
      ],
      ['consumption.stored-call', 'stated', 'The release executes', 'What runs is what was stored.'],
      [
        'consumption.non-terminal',
        'stated',
        'A non-terminal disposition',
        'Deferring, or asking for changes, uses nothing up.',
      ],
      [
        'consumption.once',
        'stated',
        'Each authorization instance has',
        'An instance is released or rejected once at most.',
      ],
      [
        'consumption.outcome',
        'stated',
        'Consumption keys on',
        'How the call ended has no bearing on whether its approval is used.',
      ],
      [
        'consumption.indeterminate',
        'MUST NOT',
        'Once a release has begun',
        'An approval stays used when nobody knows how its call ended.',
      ],
    ],
  ],
  [
    'role-separated-keys',
    'Verify Records Under Role-Separated Keys',
    [
      ['records.type-selects', 'MUST', 'A verifier MUST select', "A record's type decides which keys may sign it."],
      ['records.other-role', 'MUST', 'MUST refuse a record', 'A record that the wrong role signed is refused.'],
      ['records.both-roles', 'MUST', 'and MUST refuse a key', 'A key that is found under both roles is refused.'],
    ],
  ],
  [
    'security',
    'Security Considerations',
    [
      [
        'security.clock',
        'MUST',
        'The clock source and',
        'A deployment writes down its clock and its greatest skew.',
        { untestable: "It is met by a deployment's documents, which no case can read." },
      ],
      [
        'security.trusted-key',
        'stated',
        'This document requires only',
        'No rule runs but under a key that the verifier chose to trust.',
      ],
      [
        'security.permanent',
        'SHOULD',
        'Refusals: when a verifier',
        'The caller can see that a refusal is final for that token.',
      ],
      [
        'security.no-disclosure',
        'MUST NOT',
        'The refusal MUST NOT',
        'The caller is not told which entry, path or grant failed.',
      ],
      [
        'security.no-agent-keys',
        'MUST NOT',
        'Structural separation: the agent',
        'An agent has no key that signs authority.',
      ],
      ['security.no-agent-writes', 'MUST NOT', 'and MUST NOT have write', 'An agent cannot write to the grant store.'],
      [
        'security.trust-map',
        'stated',
        'Verification authenticates lineage',
        "A good signature does not replace the receiver's own trust map.",
      ],
      [
        'security.loud',
        'MUST',
        'Misconfigured verification, such',
        'When verification is set up wrongly, the verifier stops and says so.',
      ],
      ['security.no-degrading', 'MUST NOT', 'and MUST NOT silently', 'It never falls back to checking nothing.'],
    ],
  ],
];

export const statements = SECTIONS.flatMap(([rule, section, rows]) =>
  rows.map(([id, level, locator, paraphrase, more]) => ({ id, rule, section, level, locator, paraphrase, ...more })),
);
