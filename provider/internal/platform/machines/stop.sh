# Stops containers, in waves that the argument "wait" separates. Each container is given as ID SECONDS COUNT, followed
# by COUNT arguments for its preStop hook. The script goes on running if its caller is interrupted, so it gives up once
# the kubelet runs again.

# stop_one ID SECONDS [HOOK…]: runs the hook, and stops the container within the seconds that are left.
stop_one() {
  local id=$1 grace=$2 began=$SECONDS
  shift 2
  if (($# && grace)); then
    # As with the kubelet, a hook that fails changes nothing, and a slow one leaves the container two seconds.
    run_hook "$id" "$grace" "$@" &>/dev/null
    grace=$((grace - (SECONDS - began)))
    ((grace >= 2)) || grace=2
  fi
  crictl stop --timeout "$grace" "$id" >/dev/null
}

# run_hook ID SECONDS HOOK…: runs a preStop hook for at most that many seconds. HOOK is one of:
#   exec COMMAND…
#   sleep SECONDS
#   get SANDBOX SCHEME HOST PORT PATH CURL_FLAG…
run_hook() {
  local id=$1 limit=$2 kind=$3 host
  shift 3
  case $kind in
    exec) timeout "$limit" crictl --timeout 1m exec --sync "$id" "$@" ;;
    sleep) timeout "$limit" sleep "$1" ;;
    get)
      host=${3:-$(crictl inspectp --output go-template --template '{{.status.network.ip}}' "$1")}
      # A pod on the node's network has no address of its own.
      curl --silent --insecure --globoff --noproxy '*' --max-time "$limit" "${@:6}" "$2://${host:-127.0.0.1}:$4/$5"
      ;;
  esac
}

while (($#)); do
  if [[ $1 == wait ]]; then
    wait
    ! systemctl is-active --quiet kubelet || exit 0
    shift
  else
    stop_one "$1" "$2" "${@:4:$3}" &
    shift $((3 + $3))
  fi
done
