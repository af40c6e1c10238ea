# Ends the socat processes whose client has gone while the server keeps its own side open. $1 is the relay's port.
#
# The engine's proxy passes on a client's close exactly as it passes on a half-close, after which the client still
# waits for an answer. Only the history of a connection tells the two apart. A connection that this script leaves
# alone ends at socat's own time limit.
port=$1
# A connection is judged only after this many milliseconds of silence.
quiet=30000
# The order of two events can't be told if they are closer than this many milliseconds.
moment=1000
# Doubtful connections are ended only when there are more than this many.
max_doubtful=20

# read_field NAME sets the variable NAME from the line of ss in $socket. ss leaves out a number that is 0.
read_field() {
  local value=0
  if [[ $socket =~ [\ ,]$1[:=]([0-9]+) ]]; then
    value=${BASH_REMATCH[1]}
  fi
  printf -v "$1" %s "$value"
}

# shellcheck disable=SC2154 # read_field sets the variables
while sleep 10; do
  gone=()
  doubtful=()
  while read -r unread unsent socket; do
    # The last three are the milliseconds since the last data to the client, the last data from it, and its last packet.
    for name in pid data_segs_in data_segs_out lastsnd lastrcv lastack; do
      read_field $name
    done
    is_drained=$((unread == 0 && unsent == 0))
    is_quiet=$((lastack > quiet && lastsnd > quiet))
    if ((pid == 0 || !is_drained || !is_quiet)); then
      continue
    fi

    if ((data_segs_in == 0 && data_segs_out == 0)); then
      gone+=("$pid") # Neither side has sent anything.
    elif ((data_segs_out == 0 || lastrcv < lastsnd)); then
      continue # The client's request has no answer yet.
    elif ((lastsnd - lastack > moment)); then
      gone+=("$pid") # The client got its answer, stayed a while, and then closed.
    elif ((lastrcv - lastack < moment)); then
      doubtful+=("$pid") # The client asked, got something and closed within a moment, in an unknown order.
    fi
  done < <(ss --no-header --oneline --numeric --tcp --info --processes state close-wait "sport = :$port")

  if ((${#doubtful[@]} > max_doubtful)); then
    gone+=("${doubtful[@]}")
  fi
  if ((${#gone[@]} > 0)); then
    kill "${gone[@]}"
  fi
done
