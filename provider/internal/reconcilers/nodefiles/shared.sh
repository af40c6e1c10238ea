# What install.sh and verify.sh both need. $root is empty on a node.
set -euo pipefail
root=${root:-}
trusted=$root/etc/ssl/certs/ca-certificates.crt
docker_settings=$root/etc/docker/daemon.json

# same MODE WANTED PATH: whether PATH is a file like WANTED.
same() { [[ -f $3 && ! -L $3 && $(stat -c %a "$3") == "$1" ]] && cmp -s "$2" "$3"; }

# trusting FOLDER: prints the trust store with that bundle's authorities, and no earlier ones of ours.
trusting() {
  sed '/^# pulumi-minikube: begin$/,/^# pulumi-minikube: end$/d' "$trusted"
  [[ ! -s $1/authorities ]] || printf '# pulumi-minikube: begin\n%s\n# pulumi-minikube: end\n' "$(<"$1/authorities")"
}

# mirroring FOLDER: prints Docker's settings, which minikube writes as one line at each start, with that bundle's mirrors.
mirroring() {
  local settings
  settings=$(sed 's/^{"registry-mirrors":\[[^]]*\],/{/' "$docker_settings")
  [[ ! -s $1/mirrors ]] || settings="{\"registry-mirrors\":$(<"$1/mirrors"),${settings#\{}"
  printf %s "$settings"
}

has_authorities() { [[ ! -e $trusted && ! -s $1/authorities ]] || trusting "$1" | cmp -s - "$trusted"; }
has_mirrors() { [[ $(<"$1/runtime") != docker || ! -e $docker_settings ]] || [[ $(mirroring "$1") == "$(<"$docker_settings")" ]]; }
