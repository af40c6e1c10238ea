# shellcheck shell=bash disable=SC2154 # `lab` sources this file, and sets $here, $dir and $netns
# The shapes of users' machines, which LAB_SHAPE selects. All use the lab's one daemon. README.md describes them.

# The address that Docker Desktop gives host.docker.internal.
desktop_host=192.168.65.254

build_desktop() { CGO_ENABLED=0 go -C "$here/desktop" build -buildvcs=false -ldflags='-s -w' -o "$dir/desktop" .; }

run_on_desktop() {
  local laptop=$netns-laptop socket=/run/$netns-laptop.sock
  [[ -e /run/netns/$laptop ]] || ip netns add "$laptop"
  ip -n "$laptop" link set lo up
  ip -n "$netns" address replace $desktop_host/32 dev lo
  echo "$desktop_host host.docker.internal" >"/run/$netns.hosts"

  rm -f "$socket"
  nsenter --net="/run/netns/$laptop" "$dir/desktop" -engine "${DOCKER_HOST#unix://}" -socket "$socket" \
    -machine "/run/netns/$netns" -host-address $desktop_host &>"$dir/desktop.log" &
  desktop_process=$!
  trap leave_desktop EXIT
  until [[ -S $socket ]]; do
    kill -0 $desktop_process
    sleep 0.1
  done
  chgrp docker "$socket"
  chmod g+w "$socket"

  (DOCKER_HOST=unix://$socket exec_in_namespace "$laptop" "$@")
}

leave_desktop() {
  kill "$desktop_process"
  : >"/run/$netns.hosts"
  ip -n "$netns" address delete $desktop_host/32 dev lo
}

# run_as_job FLAG… -- CMD…: runs CMD as root in a container, which has the checkout and the caches at other paths than
# the host. The flags are for `docker run`, and give it an engine.
run_as_job() {
  local flags=() checkout variable
  while [[ $1 != -- ]]; do
    flags+=("$1")
    shift
  done
  shift

  checkout=$(cd "$here/../.." && pwd)
  mkdir -p "$dir/job/scratch"
  for variable in LAB_DIR LAB_SHAPE WEB_IMAGE $(compgen -e MINIKUBE_) $(compgen -e PULUMI_); do
    flags+=(--env "$variable")
  done
  docker run --rm --init --name lab-job "${flags[@]}" \
    --volume "$checkout:/workspaces/project:ro" --workdir "/workspaces/project${PWD#"$checkout"}" \
    --volume "$dir/job/scratch:/workspaces/scratch" --env TMPDIR=/workspaces/scratch \
    --volume "$dir/cache:/root/.minikube/cache" --env MINIKUBE_HOME=/root/.minikube \
    --volume "$dir/bin:/opt/lab/bin:ro" --volume "$dir/baseline:/opt/lab/baseline:ro" --volume "$dir/conda:$dir/conda:ro" \
    --env PATH=/workspaces/project/bin:/opt/lab/bin:/opt/lab/baseline:/usr/sbin:/usr/bin \
    --env PULUMI_HOME=/root/.pulumi --env PULUMI_BACKEND_URL=file:///root \
    lab/debian "$@"
}

run_in_devcontainer() { run_as_job --volume "${DOCKER_HOST#unix://}:/var/run/docker.sock" -- "$@"; }

# make_certificates FOLDER: writes what GitLab's Docker service does, for the name "docker".
make_certificates() {
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2)
  local signed=(-CA "$1/client/ca.pem" -CAkey "$1/ca-key.pem" -addext 'basicConstraints=CA:FALSE')
  mkdir -p "$1/client"
  "${new[@]}" -subj /CN=lab -keyout "$1/ca-key.pem" -out "$1/client/ca.pem"
  "${new[@]}" "${signed[@]}" -subj /CN=docker -addext subjectAltName=DNS:docker -keyout "$1/key.pem" -out "$1/cert.pem"
  "${new[@]}" "${signed[@]}" -subj /CN=client -keyout "$1/client/key.pem" -out "$1/client/cert.pem"
}

# The service is the lab's own daemon behind TLS. The job reaches it, and its published ports, at its network's gateway.
run_in_gitlab() {
  local certificates=$dir/job/certs gateway
  make_certificates "$certificates" 2>"$dir/certificates.log"
  gateway=$(ip -n "$netns" -4 -json address show docker0 | jq -r '.[0].addr_info[0].local')

  trap 'docker rm --force lab-docker-service >/dev/null' EXIT
  docker run --detach --name lab-docker-service --network host --volume "$certificates:/certs:ro" \
    --volume "${DOCKER_HOST#unix://}:/docker.sock" lab/debian socat -b 65536 -t 900 \
    "OPENSSL-LISTEN:2376,bind=$gateway,fork,reuseaddr,nodelay,backlog=128,cert=/certs/cert.pem,key=/certs/key.pem,cafile=/certs/client/ca.pem" \
    UNIX-CONNECT:/docker.sock >/dev/null

  run_as_job --add-host "docker:$gateway" --volume "$certificates/client:/certs/client:ro" \
    --env DOCKER_HOST=tcp://docker:2376 --env DOCKER_TLS_VERIFY=1 --env DOCKER_CERT_PATH=/certs/client -- "$@"
}
