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
            - "!$test"
          allow:
            - example.org/ums/cmd/ums
            - example.org/ums/cmd/internal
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
        # Only the rigs of tests use other rigs.
        rigs:
          list-mode: lax
          files:
            - "${base-path}/**"
            - "!${base-path}/**/*test/**"
            - "!${base-path}/cmd/internal/e2e/**"
            - "!${base-path}/ta/internal/sample/**"
            - "!$test"
          deny:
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
