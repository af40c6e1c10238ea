# Prints those of the folders after $1 that are the node's own and have something in them. $1 has the shared claims.
for folder in "${@:2}"; do
  [[ -z $(ls -A "$folder" 2>/dev/null) || $folder -ef $1/${folder#/tmp/*/} ]] || echo "$folder"
done
