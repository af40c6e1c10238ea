test:
  image: golang:1.27
  services: [{name: "docker:dind", alias: docker}]
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
    MINIKUBE_FORCE: "true"
    PULUMI_BACKEND_URL: file:///root
    PULUMI_CONFIG_PASSPHRASE: ""
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends docker-cli
    - curl -fsSL https://get.pulumi.com | sh
    - export PATH="$HOME/.pulumi/bin:$PATH"
    - git clone --depth 1 https://github.com/pulumi-minikube/pulumi-minikube /tmp/provider
    - make -C /tmp/provider install
  script:
    - pulumi stack init ci
    - pulumi config set listenAddress 0.0.0.0
    - pulumi up --yes
    - curl --fail "$(pulumi stack output url)"
