FROM lab/node:1
COPY kube-vip.tar /
RUN mkdir -p /etc/systemd/system/containerd.service.d && \
    printf '[Service]\nExecStartPost=-/usr/bin/ctr -n k8s.io images import /kube-vip.tar\n' >/etc/systemd/system/containerd.service.d/kube-vip.conf
