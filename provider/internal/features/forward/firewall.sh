# Checks, adds or removes a forward's firewall rule on a node. $1 is ask, open or close, and $2 names the forward.
#
# A node passes connections from outside on to Services, and drops those to a pod's own address. The rule lets them in.
# It is appended, so a NetworkPolicy still decides first. A drop-in for the kubelet adds it again after a restart.
# shellcheck disable=SC2086 # $rule is meant to be split into words
set -e
action=$1
rule="FORWARD -i eth0 -m comment --comment forward-$2 -j ACCEPT"
drop_in=/etc/systemd/system/kubelet.service.d/30-pulumi-minikube-forward-$2.conf

has_rule() {
  iptables -w -C $rule 2>/dev/null
}

case $action in
  ask)
    if [[ ! -e $drop_in ]] || ! has_rule; then
      echo closed
    fi
    ;;
  open)
    printf '[Service]\nExecStartPre=-/bin/sh -c "iptables -w -C %s || iptables -w -A %s"\n' "$rule" "$rule" >"$drop_in"
    if ! has_rule; then
      iptables -w -A $rule
    fi
    ;;
  close)
    if has_rule; then
      iptables -w -D $rule
    fi
    rm -f "$drop_in"
    ;;
esac
