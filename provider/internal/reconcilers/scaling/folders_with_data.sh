# Prints each of the folders after $1 that is not empty, and that this node does not share with the first node.
# $1 is where this node has the first node's claims.
for folder in "${@:2}"; do
  [[ -z $(ls -A "$folder" 2>/dev/null) || $folder -ef $1/${folder#/tmp/*/} ]] || echo "$folder"
done
