# Prints "joined" if the kubelet has the certificate that it gets when it joins a cluster.
[[ ! -L /var/lib/kubelet/pki/kubelet-client-current.pem ]] || echo joined
