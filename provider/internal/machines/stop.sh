# This stops containers, each given as SECONDS:ID, in waves that "wait" separates. It outlives
# a caller that is cut short, so it gives up once the kubelet runs again.
for item; do
  if [[ $item != wait ]]; then
    crictl stop --timeout "${item%:*}" "${item#*:}" >/dev/null &
  else
    wait; ! systemctl is-active --quiet kubelet || exit 0
  fi
done
