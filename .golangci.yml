version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
