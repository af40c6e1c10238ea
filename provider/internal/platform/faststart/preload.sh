# Unpacks minikube's preload into a staging folder on a node's volume, or has the node adopt that folder.
set -e
action=$1
staging=$2

case $action in
  unpack) # This runs in a container of its own, and $3 is the archive.
    mkdir -p "$staging"
    tar --extract --file "$3" --use-compress-program lz4 --blocking-factor 2048 --directory "$staging"
    echo whole
    ;;
  adopt) # This runs on the node, whose containerd has made an empty store of its own by now.
    systemctl stop containerd
    rm -rf /var/lib/containerd
    mv "$staging/lib/containerd" /var/lib/
    cp -alf "$staging/lib/minikube" /var/lib/
    ;;
esac
