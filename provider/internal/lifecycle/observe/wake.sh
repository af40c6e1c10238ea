# Tells the auto-pause addon that the cluster is in use, which wakes it. Prints "paused" if the cluster was paused.
addon_port=$1
paused_file=/$2

if [[ -e $paused_file ]]; then
  echo paused
fi
curl --silent --fail --noproxy '*' --max-time 20 --output /dev/null "http://127.0.0.1:$addon_port"
