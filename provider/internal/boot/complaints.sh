# Prints the last words of system containers that exited, and of the kubelet.
for id in $(crictl ps -aq --state exited --label io.kubernetes.pod.namespace=kube-system); do
  crictl logs --tail 200 "$id" 2>&1
done | grep -E 'flag|feature gate|"command failed"' | grep -vE 'deadline|refused|timed out|timeout'
journalctl -u kubelet -o cat -n 400 | grep -E 'unknown flag|invalid argument|feature gate'; true
