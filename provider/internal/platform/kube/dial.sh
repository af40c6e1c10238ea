# Tests whether Services accept connections. The arguments come in fours: NAME ADDRESS PORT COUNT. The script prints
# each NAME whose port accepts COUNT connections in a row. A connection to a pod that is gone gets no answer at all, so
# the timeout is short.
# shellcheck disable=SC2016
printf '%s\0' "$@" | xargs -0 -n4 -P16 timeout 0.5 bash -c '
  for ((i = 0; i < $4; i++)); do true <>"/dev/tcp/$2/$3" || exit 0; done
  echo "$1"' bash 2>/dev/null
true
