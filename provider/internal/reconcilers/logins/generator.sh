# shellcheck disable=SC2154
# A systemd generator that adds the credential provider's flags to the kubelet's command line. That line is minikube's,
# and has no place for more flags. systemd runs a generator at each boot and reload, so the copy is never out of date,
# even after the minikube CLI has rewritten the original.
set -euo pipefail
original=/etc/systemd/system/kubelet.service.d/10-kubeadm.conf
# The kubelet would not start with flags that name a missing file.
[[ -f $original && -f $logins/config.json && -x $logins/provider ]] || exit 0
command=$(grep '^ExecStart=.' "$original")

mkdir -p "$1/kubelet.service.d"
cat >"$1/kubelet.service.d/20-pulumi-minikube-logins.conf" <<END
[Service]
ExecStart=
$command --image-credential-provider-config=$logins/config.json --image-credential-provider-bin-dir=$logins
END
