# The Gateway can't exist before its CRD, which the program may install after the controller, or never.
# So this runs beside Traefik, in its image's sh and with the node's own kubectl.
trap exit TERM
for kubectl in /node/*/kubectl; do :; done
"$kubectl" version --client || exit
while :; do
  "$kubectl" get customresourcedefinitions --field-selector metadata.name=gateways.gateway.networking.k8s.io --watch --output name |
    while read -r _; do
      until "$kubectl" apply --server-side --force-conflicts --field-manager "$1" --validate=false --filename /config/gateway.yaml; do sleep 1; done
    done
  sleep 5
done &
wait
