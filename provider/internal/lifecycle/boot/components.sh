# Says how Kubernetes' components on this node are doing, in lines of two kinds:
#   listens PROCESS
#   said COMPONENT RUN LINE    for a line that may tell why that run of the component ended
refusals='unknown flag|flag provided but not defined|invalid (argument|value) "|(unrecognized|cannot set) feature gate'

# The processes that listen on a port.
ss -Hltnp | sed -n 's/.*users:(("\([^"]*\)".*/listens \1/p' | sort -u

# The errors of the components whose containers have exited. The container's ID stands for the run.
crictl ps -a --state exited --label io.kubernetes.pod.namespace=kube-system |
  sed -En 's/^([0-9a-f]+) .* Exited +(etcd|kube-(apiserver|controller-manager|scheduler|proxy)) .*/\1 \2/p' |
  while read -r run component; do
    crictl logs --tail 200 "$run" 2>&1 |
      grep -E -e "$refusals" -e '"command failed"|^Error: |"level":"fatal"|failed to verify flags' |
      sed "s/^/said $component $run /"
  done

# The kubelet's errors. A line's time stands for the run. Other fatal errors are left out, since each start has a few.
journalctl -u kubelet -o short-unix -n 400 |
  grep -E -e "$refusals" -e 'failed to (parse|validate) kubelet' |
  sed -E 's/^([0-9.]+) [^ ]+ [^ ]+ /said kubelet \1 /'

# Whatever the commands above could not read, the rest of the report counts.
true
