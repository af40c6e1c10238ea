set -e
case $1 in
  unpack)
    mkdir -p "$2"
    tar --extract --file /file --use-compress-program lz4 --blocking-factor 2048 --directory "$2"
    echo whole
    ;;
  adopt) # The node has made an empty store of its own by now.
    systemctl stop containerd
    rm -rf /var/lib/containerd
    mv "$2/lib/containerd" /var/lib/
    cp -alf "$2/lib/minikube" /var/lib/
    ;;
esac
