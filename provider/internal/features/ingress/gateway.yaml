apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: {{.Name}}, labels: {minikube.pulumi.com/ingress: {{.Name}} }}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: {{.Name}}, namespace: kube-system}
spec:
  gatewayClassName: {{.Name}}
  listeners:
    - {name: http, protocol: HTTP, port: {{.HTTPPort}}, allowedRoutes: {namespaces: {from: All}}}
    - {name: https, protocol: HTTPS, port: {{.HTTPSPort}}, allowedRoutes: {namespaces: {from: All}}, tls: {certificateRefs: [{name: {{.Name}} }]}}
