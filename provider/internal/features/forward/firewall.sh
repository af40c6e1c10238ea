# A node passes connections from outside on to Services, and drops those to a pod's own address. The rule
# comes last, so a NetworkPolicy still decides first. The kubelet's drop-in brings it back after a restart.
# shellcheck disable=SC2086 # the rule is split into its words
set -e
rule="FORWARD -i eth0 -m comment --comment forward-$2 -j ACCEPT"
file=/etc/systemd/system/kubelet.service.d/30-pulumi-minikube-forward-$2.conf
has() { iptables -w -C $rule 2>/dev/null; }
case $1 in
  ask) [[ -e $file ]] && has || echo closed ;;
  open) printf '[Service]\nExecStartPre=-/bin/sh -c "iptables -w -C %s || iptables -w -A %s"\n' "$rule" "$rule" >"$file"; has || iptables -w -A $rule ;;
  close) ! has || iptables -w -D $rule; rm -f "$file" ;;
esac
