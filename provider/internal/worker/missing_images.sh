# Usage: IMAGE...
# Prints each IMAGE that the node's runtime lacks. Fails if the runtime does not answer.

# The runtime may still be starting.
for _ in {1..100}; do
  if present=$(crictl --timeout 1m images --output json); then
    break
  fi
  sleep 0.1
done
if [[ -z $present ]]; then
  exit 1
fi

for image in "$@"; do
  if ! grep -qF "\"$image\"" <<<"$present"; then
    echo "$image"
  fi
done
