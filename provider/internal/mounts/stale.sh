# Prints those of the mount points whose file or folder the host has removed, perhaps to put another in its place.
for target; do
  [[ $(stat -c %h "$target" 2>/dev/null) != 0 ]] || printf '%s\n' "$target"
done
