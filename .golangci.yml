version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gosec
    - rowserrcheck
    - sqlclosecheck
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      rules:
        fiber:
          files: [$all, "!**/internal/httpapi/**", "!${config-path}/tests/**"]
          deny:
            - { pkg: github.com/gofiber, desc: only internal/httpapi knows Fiber }
        postgres:
          files: [$all, "!**/internal/store/**", "!**/internal/local/**", "!${config-path}/tests/**"]
          deny:
            - { pkg: github.com/uptrace/bun, desc: only internal/store talks to Postgres }
            - { pkg: github.com/lib/pq, desc: only internal/store talks to Postgres }
        redis:
          files: [$all, "!**/internal/readmodel/**", "!**/internal/local/**", "!${config-path}/tests/**"]
          deny:
            - { pkg: github.com/redis/go-redis, desc: only internal/readmodel talks to Redis }
        spec:
          files: [$all, "!${config-path}/cmd/spec/**", "!${config-path}/tests/**"]
          deny:
            - { pkg: github.com/getkin/kin-openapi, desc: "the spec is written before the build, and the program only embeds it" }
        command:
          files: ["**/internal/command/**"]
          deny:
            - { pkg: allot/internal/query, desc: &apart "command, query and replicator meet only in the stores" }
            - { pkg: allot/internal/replicator, desc: *apart }
        query:
          files: ["**/internal/query/**"]
          deny:
            - { pkg: allot/internal/command, desc: *apart }
            - { pkg: allot/internal/replicator, desc: *apart }
        replicator:
          files: ["**/internal/replicator/**"]
          deny:
            - { pkg: allot/internal/command, desc: *apart }
            - { pkg: allot/internal/query, desc: *apart }
        desk:
          files: ["**/internal/desk/**"]
          list-mode: lax
          allow: [allot/internal/desk, allot/internal/fields]
          deny:
            - { pkg: allot/, desc: the rules depend on nothing else in Allot }
        sheet:
          files: ["**/internal/sheet/**"]
          list-mode: lax
          allow: [allot/internal/desk]
          deny:
            - { pkg: allot/, desc: the reader knows nothing of what the columns mean }
        vocabulary:
          files: ["**/internal/vocabulary/**"]
          deny:
            - { pkg: allot/, desc: the table of words depends on nothing else in Allot }
        importer:
          files: ["**/internal/importer/**", "**/internal/exporter/**"]
          list-mode: lax
          allow: [allot/internal/cadence, allot/internal/desk, allot/internal/exporter, allot/internal/fields, allot/internal/sheet, allot/internal/vocabulary]
          deny:
            - { pkg: allot/, desc: "import and export reach a desk only through lists and batches, as the command must" }
        simulate:
          files: ["**/internal/simulate/**"]
          list-mode: lax
          allow: [allot/internal/desk, allot/internal/planner, allot/internal/report]
          deny:
            - { pkg: allot/, desc: "the simulator needs no store: only the rules, the planner and the reports' fold" }
        planner:
          files: ["**/internal/planner/**", "!$test"]
          list-mode: strict
          allow: [cmp, iter, maps, math, slices, time, github.com/google/btree, allot/internal/desk, allot/internal/fields]
        client:
          files: ["**/tests/internal/client/**", "**/tests/internal/model/**"]
          deny:
            - { pkg: allot/internal, desc: the client and the model are written from the HTTP contract alone }
  exclusions:
    rules:
      # These run programs and open files that their own user chose.
      - path: ^(internal/local|tests)/|_test\.go$
        linters: [gosec]
        text: G204|G304|G702|G703
      # Tests and load want seeded randomness.
      - path: ^tests/|_test\.go$
        linters: [gosec]
        text: G404

formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: allot
