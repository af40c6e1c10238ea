# Prints a line for each path: its inode number, or "gone" when it can't be read or has lost its last name.
for path; do
  if read -r links inode < <(stat -L -c '%h %i' -- "$path" 2>/dev/null) && ((links > 0)); then
    echo "$inode"
  else
    echo gone
  fi
done
