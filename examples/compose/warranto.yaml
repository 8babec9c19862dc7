# A start for compose.yaml. "Containers" in docs/operations.md makes its keys, and adds its client.
recipients: [https://tools.example.com]
clock: { source: the container's host, skewSeconds: 5 }

# The password comes from PGPASSWORD.
store: postgres://warranto@postgres/warranto
publicUrl: http://localhost:8470

domains:
  - issuer: https://auth.example.com
    formats: [agent-delegation, aat, oauth]
    keys:
      - { role: issuer, identity: platform, file: issuer.pub.jwk }
      - { role: evaluator, identity: risk, file: evaluator.pub.jwk }
    baseline: { payments.transfer: on-loop }

actions:
  payments.transfer:
    fields: { amount: { type: number } }
    unattended: [{ key: amount, max: 100 }]

approvers:
  - { identity: dana, passkeys: true, users: any }
