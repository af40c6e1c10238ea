# Removes an image from a node. The arguments are the image's name, its ID, and the runtime's command to remove one.
# The command gets the name, because Docker and CRI-O don't accept every spelling of an ID.
name=$1
id=$2
remove=$3

# is_listed tells whether the runtime still has the image. It ends the script if the runtime does not answer.
is_listed() {
  local ids
  ids=$(crictl --timeout 1m images --quiet --no-trunc) || exit
  [[ $ids == *"$id"* ]]
}

$remove "$name" &>/dev/null
if ! is_listed; then
  exit 0
fi

# Docker and CRI-O keep an image for containers that have exited. So remove those, and try again.
for container in $(crictl ps -aq --state exited); do
  if crictl inspect "$container" | grep -qF -e "$name" -e "$id"; then
    crictl rm "$container"
  fi
done >/dev/null

$remove "$name" || exit
if is_listed; then
  echo "the runtime still lists it" >&2
  exit 1
fi
