module lab

go 1.26.8

tool github.com/kube-vip/kube-vip

require github.com/kube-vip/kube-vip v1.0.4
