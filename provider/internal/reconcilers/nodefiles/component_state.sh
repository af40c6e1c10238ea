# Prints nothing if the control plane component $1 runs, and has done so for some seconds. Otherwise it prints why not.
id=$(crictl ps -aq --latest --name "^kube-$1\$") && [[ -n $id ]] || { echo "has yet to start"; exit; }
read -r state started < <(crictl inspect -o go-template --template '{{.status.state}} {{.status.startedAt}}' "$id")
if [[ $state == CONTAINER_EXITED ]]; then
  echo "failed: $(crictl logs --tail 3 "$id" 2>&1 | tail -c 600)"
elif [[ $state != CONTAINER_RUNNING ]] || (($(date +%s) - $(date -d "$started" +%s) < 4)); then
  echo "is starting"
fi
