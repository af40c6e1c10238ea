# Runs the command in its arguments, in a container that has the caller's network, until the caller's container stops.
# The engine then takes the interfaces away, even while this container still uses that network.
await_stop_of_caller() {
  while [[ $(ip -oneline address show scope global) ]]; do
    sleep 1
  done
}

"$@" &
await_stop_of_caller &

# The container ends with the first of the two.
wait -n
