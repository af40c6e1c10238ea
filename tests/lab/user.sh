# shellcheck shell=bash disable=SC2154 # `lab` sources this file, and sets $here and $dir
# The ordinary user as whom the suites run: in the docker group, with no login and no sudo.

user=minikube-lab

build_user() {
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends acl tinyproxy-bin
  id $user &>/dev/null || useradd --system --groups docker --home-dir "$dir/user" --shell /usr/sbin/nologin $user
}

# grant RIGHTS PATH…: until `lab down`.
grant() {
  setfacl --modify "user:$user:$1" "${@:2}"
  printf '%s\n' "${@:2}" >>"$dir/granted"
}

dismiss_user() {
  [[ -e $dir/granted ]] || return 0
  sort -u "$dir/granted" | while read -r path; do
    # The mask can go only if nobody else is on the list.
    [[ ! -e $path ]] || setfacl --no-mask --remove user:$user,mask:: "$path" 2>/dev/null || setfacl --remove user:$user "$path"
  done
  rm "$dir/granted"
}

# let_pass PATH: lets the user through root's closed folders on the way there, but not list them.
let_pass() {
  local folder=$1
  while [[ $folder != / ]]; do
    if [[ -d $folder && $(stat -c %A "$folder") == *- ]]; then
      if in_guest; then chmod o+x "$folder"; else grant x "$folder"; fi
    fi
    folder=$(dirname "$folder")
  done
}

# prepare_user gives the user a home and the caches, and sets the variables that lead there.
prepare_user() {
  local home=$dir/user owned=("$dir/user" "$dir/cache") path
  mkdir -p "$home/.minikube" "$home/state"
  ln -sfn "$dir/cache" "$home/.minikube/cache"
  printf '[safe]\n\tdirectory = *\n' >"$home/.gitconfig"
  for path in "$here" "$dir" "$HOME" "${EXAMPLES:-/}"; do let_pass "$path"; done
  # The benchmark's figures and a guest's logs go there.
  if [[ -d $here/../../.build ]]; then chown $user "$here/../../.build"; fi
  if in_guest; then
    # Owning a file there would copy it.
    find "$dir/cache" "${EXAMPLES:-$home}" -maxdepth 3 \( -type d -o -name 'Pulumi.dev.yaml' \) -exec chown $user {} +
    owned=("$home")
  else
    [[ ! -d ${EXAMPLES:-} ]] || owned+=("$EXAMPLES")
    # Two tests build the plugin, with no network and in no more time than root's caches allow.
    GOCACHE=$(go env GOCACHE) GOMODCACHE=$(go env GOMODCACHE)
    export GOCACHE GOMODCACHE
    grant rwx "$GOCACHE" "$GOCACHE"/??
  fi
  chown -R $user "${owned[@]}"
  unset MINIKUBE_FORCE
  export HOME=$home USER=$user LOGNAME=$user MINIKUBE_HOME=$home/.minikube KUBECONFIG=$home/kubeconfig
  export PULUMI_HOME=$home/.pulumi PULUMI_BACKEND_URL=file://$home/state
}
