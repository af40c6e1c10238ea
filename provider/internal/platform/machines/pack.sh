# Packs the paths on standard input into the archive $1. The archive gets that name only when it is complete.
umask 077
trap 'rm -f "$1.new"' EXIT
tar --create --file "$1.new" --xattrs --numeric-owner --ignore-failed-read --directory / \
  --verbatim-files-from --files-from - &&
  sync "$1.new" && mv "$1.new" "$1"
