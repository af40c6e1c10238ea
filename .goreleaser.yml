version: 2
project_name: pulumi-minikube
# Not dist/ itself, which goreleaser would empty of the SDK packages.
dist: dist/release

builds:
  - &plugin
    id: portable
    main: ./provider/cmd/pulumi-resource-minikube
    binary: pulumi-resource-minikube
    env: [CGO_ENABLED=0]
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath]
    tags: [disable_grpc_modules]
    ldflags:
      - -s -w
      - -X github.com/pulumi-minikube/pulumi-minikube/provider.downloadURL={{ envOrDefault "PLUGIN_DOWNLOAD_URL" "" }}
  # The kvm2 driver needs cgo, so this target must be built on linux/amd64.
  - <<: *plugin
    id: kvm2
    env: [CGO_ENABLED=1]
    targets: [linux_amd64]
    tags: [libvirt_dlopen, disable_grpc_modules]

archives:
  - name_template: "pulumi-resource-minikube-{{ .Tag }}-{{ .Os }}-{{ .Arch }}"
    formats: [tar.gz]
    files: [LICENSE, README.md]

checksum:
  name_template: "pulumi-minikube_{{ .Version }}_checksums.txt"
  extra_files: &packages
    - glob: dist/pulumi-minikube-*.tgz
    - glob: dist/pulumi_minikube-*.whl

release:
  github: {owner: pulumi-minikube, name: pulumi-minikube}
  extra_files: *packages
