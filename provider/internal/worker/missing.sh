for _ in {1..100}; do present=$(crictl --timeout 1m images --output json) && break; sleep 0.1; done
[[ -n $present ]] || exit
for image; do grep -qF "\"$image\"" <<<"$present" || echo "$image"; done
