# Tells the auto-pause addon, at the port $1, of a use. It prints something if the cluster was paused.
[[ ! -e /$2 ]] || echo paused
curl --silent --fail --noproxy '*' --max-time 20 --output /dev/null "http://127.0.0.1:$1"
