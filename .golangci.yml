version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports point down the table in README.md. Each rule lists what its folders may
    # import of the module, by prefix. A test may import anything.
    depguard:
      rules:
        client:
          list-mode: lax
          files:
            - "${base-path}/cmd/ums/**"
            - "${base-path}/cmd/internal/cli/**"
            - "${base-path}/cmd/internal/migrate/**"
            - "!$test"
          allow:
            - example.org/ums/cmd/ums
            - example.org/ums/cmd/internal/cli
            - example.org/ums/cmd/internal/migrate
            - example.org/ums/gateways
            - example.org/ums/ua
            - example.org/ums/ta/wire
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/replication
            - example.org/ums/internal
          deny: &down
            - {pkg: example.org/ums, desc: imports point down the table in README.md}
        gateways:
          list-mode: lax
          files:
            - "${base-path}/gateways/**"
            - "!$test"
          allow:
            - example.org/ums/gateways
            - example.org/ums/ua
            - example.org/ums/ta/wire
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/replication
            - example.org/ums/internal
          deny: *down
        ua:
          list-mode: lax
          files:
            - "${base-path}/ua/**"
            - "!${base-path}/ua/uatest/**"
            - "!$test"
          allow:
            - example.org/ums/ua
            - example.org/ums/ta/wire
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/replication
            - example.org/ums/internal
          deny: *down
        ta:
          list-mode: lax
          files:
            - "${base-path}/ta/**"
            - "!$test"
          allow:
            - example.org/ums/ta$
            - example.org/ums/ta/
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/replication
            - example.org/ums/internal
          deny: *down
        storage:
          list-mode: lax
          files:
            - "${base-path}/internal/bodies/**"
            - "${base-path}/internal/kv/**"
            - "!$test"
          allow:
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/internal/codec
            - example.org/ums/internal/durable
          deny: *down
        replication:
          list-mode: lax
          files:
            - "${base-path}/replication/**"
            - "!$test"
          allow:
            - example.org/ums/replication
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/internal/codec
          deny: *down
        contentlist:
          list-mode: lax
          files:
            - "${base-path}/contentlist/**"
            - "!$test"
          allow:
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/internal/codec
          deny: *down
        target:
          list-mode: lax
          files:
            - "${base-path}/target/**"
            - "!$test"
          allow:
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/internal/codec
            - example.org/ums/internal/linktext
          deny: *down
        tism:
          list-mode: lax
          files:
            - "${base-path}/tism/**"
            - "!$test"
          allow:
            - example.org/ums/keys
            - example.org/ums/internal/codec
          deny: *down
        keys:
          list-mode: lax
          files:
            - "${base-path}/keys/**"
            - "!$test"
          allow:
            - example.org/ums/internal/codec
          deny: *down
        plumbing:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/bodies/**"
            - "!${base-path}/internal/kv/**"
            - "!$test"
          allow:
            - example.org/ums/internal/check
            - example.org/ums/internal/codec
          deny: *down
        # A new folder at the top needs a place in the table, and a rule.
        unplaced:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/cmd/**"
            - "!${base-path}/gateways/**"
            - "!${base-path}/ua/**"
            - "!${base-path}/ta/**"
            - "!${base-path}/replication/**"
            - "!${base-path}/contentlist/**"
            - "!${base-path}/target/**"
            - "!${base-path}/tism/**"
            - "!${base-path}/keys/**"
            - "!${base-path}/internal/**"
            - "!$test"
          deny: *down
        # A client imports this, and must not get the server with it.
        wire:
          list-mode: lax
          files:
            - "${base-path}/ta/wire/**"
            - "!$test"
          allow:
            - example.org/ums/ta/wire
            - example.org/ums/keys
            - example.org/ums/tism
            - example.org/ums/target
            - example.org/ums/contentlist
            - example.org/ums/internal/codec
            - example.org/ums/internal/linktext
          deny:
            - {pkg: example.org/ums, desc: a client links ta/wire}
            - {pkg: github.com/nats-io/nats-server, desc: a client links ta/wire}
        letter:
          list-mode: lax
          files:
            - "${base-path}/ua/letter/**"
            - "!$test"
          allow:
            - example.org/ums/ua/letter
            - example.org/ums/ua/internal/latch
            - example.org/ums/internal/codec
            - example.org/ums/internal/durable
          deny:
            - {pkg: example.org/ums, desc: letter knows internet mail and nothing of ums}
        # What gateways share is in door, login and internal. Go keeps each one's own internal to it.
        gateways-apart:
          list-mode: lax
          files:
            - "${base-path}/gateways/**"
            - "!${base-path}/gateways/relay/**"
            - "!${base-path}/gateways/web/**"
            - "!$test"
          allow:
            - example.org/ums/gateways/door
            - example.org/ums/gateways/internal/
            - example.org/ums/gateways/login
            - example.org/ums/gateways/imap/internal/
            - example.org/ums/gateways/irc/internal/
            - example.org/ums/gateways/mx/internal/
          deny: &apart
            - {pkg: example.org/ums/gateways, desc: one gateway does not reach into another}
        relay-apart:
          list-mode: lax
          files:
            - "${base-path}/gateways/relay/**"
            - "!$test"
          allow:
            - example.org/ums/gateways/door
            - example.org/ums/gateways/internal/
            - example.org/ums/gateways/login
            - example.org/ums/gateways/relay/
          deny: *apart
        # A blog's page gives the address of its feed.
        web-apart:
          list-mode: lax
          files:
            - "${base-path}/gateways/web/**"
            - "!$test"
          allow:
            - example.org/ums/gateways/door
            - example.org/ums/gateways/internal/
            - example.org/ums/gateways/login
            - example.org/ums/gateways/web$
            - example.org/ums/gateways/web/
            - example.org/ums/gateways/atom$
          deny: *apart
        # These only compute.
        pure:
          list-mode: lax
          files:
            - "${base-path}/keys/**"
            - "${base-path}/tism/**"
            - "${base-path}/target/**"
            - "${base-path}/contentlist/**"
            - "${base-path}/replication/**"
            - "!${base-path}/replication/sim/simulate/**"
            - "!$test"
          allow:
            - net/mail
          deny:
            - {pkg: net, desc: it opens no socket and no file}
            - {pkg: os, desc: it opens no socket and no file}
            - {pkg: syscall, desc: it opens no socket and no file}
            - {pkg: go.etcd.io, desc: it opens no socket and no file}
        # Ciphers, signatures and derivations are in keys. The exceptions are other people's formats:
        # certificates in door, DKIM in relay, and the age file of a keyring.
        cryptography:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/keys/**"
            - "!${base-path}/gateways/door/**"
            - "!${base-path}/gateways/relay/key.go"
            - "!${base-path}/ua/internal/keyring/**"
            - "!${base-path}/**/*test/**"
            - "!$test"
          allow:
            - crypto/rand
            - crypto/sha256
            - crypto/subtle
            - crypto/tls
            - crypto/x509
          deny:
            - {pkg: crypto, desc: it belongs in keys}
            - {pkg: filippo.io, desc: it belongs in keys}
            - {pkg: golang.org/x/crypto, desc: it belongs in keys}
        nats:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/ta/**"
            - "!${base-path}/cmd/internal/e2e/**"
            - "!$test"
          deny:
            - {pkg: github.com/nats-io, desc: a server is reached through ta/wire}
        cbor:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/internal/codec/**"
            - "!$test"
          deny:
            - {pkg: github.com/fxamacker/cbor, desc: internal/codec gives each value its one encoding}
        programs:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/cmd/**"
            - "!$test"
          deny:
            - {pkg: charm.land, desc: only the programs have flags or a screen or metrics}
            - {pkg: github.com/spf13, desc: only the programs have flags or a screen or metrics}
            - {pkg: github.com/prometheus, desc: only the programs have flags or a screen or metrics}
        # Only the rigs of tests use other rigs.
        rigs:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/**/*test/**"
            - "!${base-path}/cmd/internal/e2e/**"
            - "!${base-path}/ta/internal/sample/**"
            - "!${base-path}/internal/check/**"
            - "!$test"
          deny:
            - {pkg: testing, desc: it is for tests}
            - {pkg: example.org/ums/cmd/internal/e2e, desc: it is for tests}
            - {pkg: example.org/ums/internal/check, desc: it is for tests}
            - {pkg: example.org/ums/internal/formattest, desc: it is for tests}
            - {pkg: example.org/ums/ta/tatest, desc: it is for tests}
            - {pkg: example.org/ums/ua/uatest, desc: it is for tests}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Close of something only read, and printing to the terminal.
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
