# Usage: IMAGE...
# Pulls each IMAGE into the node's runtime, and stops at the first failure.
set -e

for image in "$@"; do
  crictl pull "$image"
done
