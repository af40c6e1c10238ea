# Removes from the folder $1 what minikube wrote for insecure registries, but for those of the other arguments.
cd "$1" 2>/dev/null || exit 0
shift
find . -name hosts.toml -printf '%P\n' | while read -r file; do
  registry=${file%/*} server=$(sed -n '1s/^server = //p' "$file")
  [[ " $* " != *" $registry "* && $(<"$file") == "server = $server"$'\n\n'"[host.$server]"$'\n'"  skip_verify = true" ]] || continue
  rm -- "$file" && rmdir -p --ignore-fail-on-non-empty -- "$registry" || exit
done
