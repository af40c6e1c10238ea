# Removes the settings that minikube wrote for insecure registries.
# $1 is containerd's folder of registries. The other arguments name the registries whose settings stay.
cd "$1" 2>/dev/null || exit 0
shift
find . -name hosts.toml -printf '%P\n' | while read -r file; do
  registry=${file%/*}
  server=$(sed -n '1s/^server = //p' "$file")
  [[ " $* " != *" $registry "* ]] || continue

  # A file with any other content is not minikube's, and stays.
  as_minikube_writes="server = $server"$'\n\n'"[host.$server]"$'\n'"  skip_verify = true"
  [[ $(<"$file") == "$as_minikube_writes" ]] || continue

  rm -- "$file" && rmdir -p --ignore-fail-on-non-empty -- "$registry" || exit
done
