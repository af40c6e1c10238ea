# Usage: AUTHORIZED_KEYS_FILE
# Writes the public key on standard input to the file, so that minikube can log in as the user docker.
set -e
file=$1

mkdir -p "${file%/*}"
cat >"$file"
chown docker:docker "$file"
