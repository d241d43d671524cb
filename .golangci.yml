version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [errorlint, gochecknoglobals, gochecknoinits, lll, revive, unconvert]
  settings:
    lll: {line-length: 120}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gci, gofmt]
  settings:
    gci: {sections: [standard, default, localmodule]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
