# A pod network for several nodes, from what the lab's nodes already have: Debian's CNI plugins on
# each node, and a route to every other node's range. Give its path to minikube's `cni` option.
apiVersion: v1
kind: ServiceAccount
metadata: {name: routed-cni, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: routed-cni}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: routed-cni}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: routed-cni}
subjects:
  - {kind: ServiceAccount, name: routed-cni, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: routed-cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: routed-cni}}
  template:
    metadata: {labels: {app: routed-cni}}
    spec:
      serviceAccountName: routed-cni
      hostNetwork: true
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      volumes: [{name: node, hostPath: {path: /}}]
      containers:
        - name: routes
          image: lab/web:1
          securityContext: {privileged: true}
          volumeMounts: [{name: node, mountPath: /node}]
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          command:
            - bash
            - -c
            - |
              account=/var/run/secrets/kubernetes.io/serviceaccount
              kubectl=$(ls /node/var/lib/minikube/binaries/*/kubectl | tail -1)
              server=$(awk '/control-plane.minikube.internal/ {print $1}' /node/etc/hosts)
              columns='{.metadata.name} {.spec.podCIDR} {.status.addresses[?(@.type=="InternalIP")].address}{"\n"}'
              configure() {
                cat >/node/etc/cni/net.d/routed.new <<END
              {"cniVersion": "0.4.0", "name": "routed", "plugins": [
                {"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "subnet": "$1", "routes": [{"dst": "0.0.0.0/0"}]}},
                {"type": "portmap", "capabilities": {"portMappings": true}}]}
              END
                mv /node/etc/cni/net.d/{routed.new,10-routed.conflist}
                chroot /node iptables -P FORWARD ACCEPT
                configured=$1
              }
              while :; do
                $kubectl --server "https://$server:8443" --certificate-authority $account/ca.crt --token "$(<$account/token)" \
                  get nodes --watch -o jsonpath="$columns" |
                  while read -r name range address; do
                    if [[ $range != */* || -z $address ]]; then
                      continue
                    elif [[ $name != "$NODE" ]]; then
                      chroot /node ip route replace "$range" via "$address"
                    elif [[ $configured != "$range" ]]; then
                      configure "$range"
                    fi
                  done
                sleep 1
              done
