# Removes the image named $1, whose ID is $2, with the command $3. It goes by name, since Docker and CRI-O don't take
# every spelling of an ID. They would keep the image for containers that have ended, so those go too.
listed() { local all; all=$(crictl --timeout 1m images --quiet --no-trunc) || exit; [[ $all == *"$1"* ]]; }
$3 "$1" &>/dev/null
listed "$2" || exit 0
for id in $(crictl ps -aq --state exited); do
  crictl inspect "$id" | grep -qF -e "$1" -e "$2" && crictl rm "$id"
done >/dev/null
$3 "$1" || exit
! listed "$2" || { echo "the runtime still lists it" >&2; exit 1; }
