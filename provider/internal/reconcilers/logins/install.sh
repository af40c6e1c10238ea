# shellcheck disable=SC2154
# Installs the bundle that is on standard input. A bundle of empty files removes everything. The file "loaded" says that
# the kubelet has the set-up that is on disk, so that the next run finishes what a killed one began.
set -euo pipefail
new=$logins/new
mkdir -p "$logins"
chmod 700 "$logins"
rm -rf "$new"
mkdir "$new"
trap 'rm -rf "$new"' EXIT
tar -xpmf - -C "$new" config.json provider generator response.json

reload_kubelet() {
  systemctl daemon-reload
  ! systemctl is-active --quiet kubelet || systemctl restart kubelet
}

if [[ ! -s $new/response.json ]]; then
  rm -f "$logins/loaded" "$logins/response.json" "$generator"
  reload_kubelet
  rm -rf "$logins"
  exit
fi

mv -f "$new/response.json" "$logins/"
if [[ -e $logins/loaded ]] && cmp -s "$new/config.json" "$logins/config.json" &&
  cmp -s "$new/provider" "$logins/provider" && cmp -s "$new/generator" "$generator"; then
  exit
fi

rm -f "$logins/loaded"
mv -f "$new/config.json" "$new/provider" "$logins/"
mkdir -p "${generator%/*}"
mv -f "$new/generator" "$generator"
# After a power cut, an empty config.json would keep the kubelet from starting.
sync "$logins/config.json" "$logins/provider" "$generator"
reload_kubelet
touch "$logins/loaded"
