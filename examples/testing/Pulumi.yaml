name: minikube-testing
description: A list of notes on a volume, served over HTTPS, for the three test suites beside it
runtime: yaml
config:
  image: {type: string, default: "busybox:1.36"}
variables:
  # A POST adds its body as a note. Every request is answered with all notes.
  serve: |
    [ -e /data/notes ] || echo seed >/data/notes
    mkdir -p /tmp/www/cgi-bin && cd /tmp/www
    cat >cgi-bin/index.cgi <<'END'
    #!/bin/sh
    [ "$REQUEST_METHOD" = GET ] || echo "$(head -c "$CONTENT_LENGTH")" >>/data/notes
    echo Content-Type: text/plain; echo; cat /data/notes
    END
    chmod +x cgi-bin/index.cgi
    trap exit TERM
    httpd -f -p 80 & wait
resources:
  cluster:
    type: minikube:Cluster
  edge:
    type: minikube:IngressController
    properties: {clusterId: "${cluster.clusterId}", domain: notes.localhost}
  k8s:
    type: pulumi:providers:kubernetes
    defaultProvider: true
    properties:
      kubeconfig: ${cluster.kubeconfig}
      clusterIdentifier: ${cluster.clusterId}
      skipUpdateUnreachable: true
  notes:
    type: kubernetes:apps/v1:StatefulSet
    options: {deletedWith: "${cluster}"}
    properties:
      metadata: {name: notes}
      spec:
        serviceName: notes
        selector: {matchLabels: {app: notes}}
        template:
          metadata: {labels: {app: notes}}
          spec:
            containers:
              - name: notes
                image: ${image}
                command: [sh, -c, "${serve}"]
                readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
                volumeMounts: [{name: data, mountPath: /data}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Mi}}}
  service:
    type: kubernetes:core/v1:Service
    options: {deletedWith: "${cluster}"}
    properties:
      metadata: {name: notes, annotations: {pulumi.com/skipAwait: "true"}}
      spec: {selector: {app: notes}, ports: [{port: 80}]}
  site:
    type: kubernetes:networking.k8s.io/v1:Ingress
    options: {deletedWith: "${cluster}"}
    properties:
      spec:
        rules:
          - host: ${edge.domain}
            http:
              paths:
                - {path: /, pathType: Prefix, backend: {service: {name: "${service.metadata.name}", port: {number: 80}}}}
  seed:
    type: minikube:Snapshot
    options: {dependsOn: ["${notes}", "${site}"]}
    properties:
      clusterId: ${cluster.clusterId}
      path: ${cluster.clusterName}.seed.snapshot
      claims: [data-notes-0]
# The suites need these four outputs.
outputs:
  url: ${edge.url}
  caFile: ${edge.caFile}
  clusterId: ${cluster.clusterId}
  seed: ${seed.path}
