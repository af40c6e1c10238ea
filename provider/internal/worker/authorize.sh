set -e; mkdir -p "${1%/*}"; cat >"$1"; chown docker:docker "$1"
