version: 2
project_name: idpbuilder
builds:
  - main: ./cmd/idpbuilder
    env: [CGO_ENABLED=0]
    # The version comes from the tag, which the go command stamps.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  # Install scripts expect idpbuilder-OS-ARCH.tar.gz, on Windows too.
  - name_template: "{{ .ProjectName }}-{{ .Os }}-{{ .Arch }}"
    formats: [tar.gz]
    files: [LICENSE, NOTICE, README.md]
checksum:
  name_template: checksums.txt
release:
  github: {owner: idpbuilder, name: idpbuilder}
