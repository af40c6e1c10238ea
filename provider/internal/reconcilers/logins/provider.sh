# shellcheck disable=SC2154
# The kubelet's credential provider. It answers every request with all logins, and the kubelet picks the one that fits.
cat >/dev/null
cat "$logins/response.json"
