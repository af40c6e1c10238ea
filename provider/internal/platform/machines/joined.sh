# This looks for the certificate that a kubelet gets when it joins.
[[ ! -L /var/lib/kubelet/pki/kubelet-client-current.pem ]] || echo joined
