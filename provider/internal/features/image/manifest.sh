# Prints the manifest of the image that containerd has under the name $1.
set -euo pipefail
digest=$(ctr -n k8s.io images ls | awk -v name="$1" '$1 == name { print $3 }')
ctr -n k8s.io content get "$digest"
