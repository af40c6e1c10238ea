# Ends the socat processes of clients that have left a server which keeps its own side open. $1 is the relay's port.
#
# The engine's proxy passes a client's close on exactly as it passes on a half-close, after which the client still
# waits for an answer. So only the history of a connection tells the two apart. Those that stay end by socat's limit.
port=$1 quiet=30000 moment=1000 crowd=20

# field NAME: sets that variable from the line of ss in $socket. ss leaves out a number that is 0.
field() {
  local value=0
  [[ ! $socket =~ [\ ,]$1[:=]([0-9]+) ]] || value=${BASH_REMATCH[1]}
  printf -v "$1" %s "$value"
}

# shellcheck disable=SC2154 # field sets them
while sleep 10; do
  gone=() doubtful=()
  while read -r unread unsent socket; do
    # The times are milliseconds since the last data to the client, the last data from it, and its last packet.
    for name in pid data_segs_in data_segs_out lastsnd lastrcv lastack; do field $name; done
    ((pid > 0 && unread == 0 && unsent == 0 && lastack > quiet && lastsnd > quiet)) || continue
    if ((data_segs_in == 0 && data_segs_out == 0)); then
      gone+=("$pid") # Neither side has said anything.
    elif ((data_segs_out == 0 || lastrcv < lastsnd)); then
      continue # Its request has no answer yet.
    elif ((lastsnd - lastack > moment)); then
      gone+=("$pid") # It had its answer, stayed a while, and then closed.
    elif ((lastrcv - lastack < moment)); then
      doubtful+=("$pid") # It asked, got something and closed within a moment, in an order that can't be told.
    fi
  done < <(ss --no-header --oneline --numeric --tcp --info --processes state close-wait "sport = :$port")
  ((${#doubtful[@]} <= crowd)) || gone+=("${doubtful[@]}")
  ((${#gone[@]} == 0)) || kill "${gone[@]}"
done
