# A stand-in for kind's node image: the lab's node, with the entrypoint, units and settings from kind's Go module in
# place of minikube's. The guard stays in front of that entrypoint.
FROM lab/node:1
COPY files/etc /etc/
COPY files/kind /kind/
COPY files/usr/local/bin/entrypoint /usr/local/bin/kicbase-entrypoint
COPY kubeadm kubelet kubectl /usr/bin/
COPY hugetlb.conf /etc/systemd/system/kubelet.service.d/
COPY cri-base.json /etc/containerd/
COPY default-cni.yaml /kind/manifests/
COPY jq /usr/bin/
COPY libjq.so.1 libonig.so.5 /usr/lib/
RUN set -e; \
    chmod 755 /usr/local/bin/kicbase-entrypoint /kind/bin/*; \
    ln -s /usr/bin/containerd /usr/local/bin/; \
    kubeadm version --output short >/kind/version; \
    pause=$(kubeadm config images list --kubernetes-version "$(cat /kind/version)" | grep /pause:); \
    sed -i -e "s|sandbox_image = .*|sandbox_image = \"$pause\"|" \
      -e 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' /etc/containerd/config.toml; \
    systemctl disable ssh.service docker.service minikube-automount.service; \
    systemctl enable kubelet.service containerd.service undo-mount-hacks.service
