# Usage: FILE...
# Creates each FILE that does not exist, with its folder.
set -e

for file in "$@"; do
  mkdir -p "${file%/*}"
  touch "$file"
done
