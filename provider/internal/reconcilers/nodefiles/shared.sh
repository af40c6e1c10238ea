# The functions that install.sh and verify.sh share. $root is empty on a node; the tests set it to a folder.
set -euo pipefail
root=${root:-}
trusted=$root/etc/ssl/certs/ca-certificates.crt
docker_settings=$root/etc/docker/daemon.json

# same MODE WANTED PATH: whether PATH is a regular file with that mode, and with the content of the file WANTED.
same() { [[ -f $3 && ! -L $3 && $(stat -c %a "$3") == "$1" ]] && cmp -s "$2" "$3"; }

# trusting FOLDER: prints the trust store with the CA certificates of the bundle in FOLDER, in place of our old ones.
trusting() {
  sed '/^# pulumi-minikube: begin$/,/^# pulumi-minikube: end$/d' "$trusted"
  [[ ! -s $1/authorities ]] || printf '# pulumi-minikube: begin\n%s\n# pulumi-minikube: end\n' "$(<"$1/authorities")"
}

# mirroring FOLDER: prints Docker's settings with the mirrors of the bundle in FOLDER.
# minikube writes those settings as one line at each start.
mirroring() {
  local settings
  settings=$(sed 's/^{"registry-mirrors":\[[^]]*\],/{/' "$docker_settings")
  [[ ! -s $1/mirrors ]] || settings="{\"registry-mirrors\":$(<"$1/mirrors"),${settings#\{}"
  printf %s "$settings"
}

# has_authorities FOLDER: whether the trust store has exactly that bundle's CA certificates.
has_authorities() { [[ ! -e $trusted && ! -s $1/authorities ]] || trusting "$1" | cmp -s - "$trusted"; }

# has_mirrors FOLDER: whether Docker's settings have exactly that bundle's mirrors. It is true without Docker.
has_mirrors() {
  [[ $(<"$1/runtime") != docker || ! -e $docker_settings ]] || [[ $(mirroring "$1") == "$(<"$docker_settings")" ]]
}
