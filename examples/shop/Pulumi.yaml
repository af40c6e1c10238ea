name: shop
description: A database, an API, a page and a chart on one minikube cluster
runtime: yaml
config:
  image: {type: string, default: "busybox:1.36"}
  greeting: {type: string, default: Welcome}
  banner: {type: string, default: Open all week}
  round: {type: integer, default: 1}
variables:
  # Each container answers every request with the output of its PAGE script.
  serve:
    - sh
    - -c
    - |
      mkdir -p /tmp/www/cgi-bin && cd /tmp/www
      printf '#!/bin/sh\necho Content-Type: text/plain; echo\n%s\n' "$PAGE" >cgi-bin/index.cgi
      chmod +x cgi-bin/index.cgi
      trap exit TERM
      httpd -f -p 80 & wait
  ready: {tcpSocket: {port: 80}, periodSeconds: 1}
  # The Kubernetes provider would let each Service settle for ten seconds. It still waits for the pods.
  noWait: {pulumi.com/skipAwait: "true"}
resources:
  dev:
    type: minikube:Cluster
    properties:
      mounts:
        - {hostPath: ./web, nodePath: /src/web, readOnly: true}
  apiImage:
    type: minikube:Image
    properties: {clusterId: "${dev.clusterId}", name: "shop-api:dev"}
  k8s:
    type: pulumi:providers:kubernetes
    defaultProvider: true
    properties:
      kubeconfig: ${dev.kubeconfig}
      clusterIdentifier: ${dev.clusterId}
      skipUpdateUnreachable: true

  # Its children inherit deletedWith.
  shop:
    type: kubernetes:core/v1:Namespace
    options: {deletedWith: "${dev}"}
    properties:
      metadata: {name: shop}

  dbService:
    type: kubernetes:core/v1:Service
    options: {parent: "${shop}"}
    properties:
      metadata: {name: db, namespace: shop, annotations: "${noWait}"}
      spec: {selector: {app: db}, ports: [{port: 80}]}
  db:
    type: kubernetes:apps/v1:StatefulSet
    options: {parent: "${shop}"}
    properties:
      metadata: {name: db, namespace: shop}
      spec:
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers:
              - name: db
                image: ${image}
                command: ${serve}
                env:
                  - {name: PAGE, value: '[ -z "$QUERY_STRING" ] || echo "$QUERY_STRING" >>/data/rows; sort -u /data/rows'}
                readinessProbe: ${ready}
                volumeMounts: [{name: data, mountPath: /data}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Mi}}}
  seed:
    type: kubernetes:batch/v1:Job
    options: {parent: "${shop}", dependsOn: ["${db}", "${dbService}"]}
    properties:
      metadata: {name: seed, namespace: shop}
      spec:
        template:
          spec:
            restartPolicy: OnFailure
            containers:
              - {name: seed, image: "${image}", command: [wget, -qO-, "http://db/?apples"]}

  api:
    type: kubernetes:apps/v1:Deployment
    options: {parent: "${shop}"}
    properties:
      metadata: {name: api, namespace: shop}
      spec:
        selector: {matchLabels: {app: api}}
        template:
          metadata: {labels: {app: api}}
          spec:
            containers:
              - name: api
                image: ${apiImage.ref}
                command: ${serve}
                env:
                  - {name: PAGE, value: 'wget -qO- "http://db/?$QUERY_STRING" | sh /format.sh'}
                readinessProbe: ${ready}
  apiService:
    type: kubernetes:core/v1:Service
    options: {parent: "${shop}"}
    properties:
      metadata: {name: api, namespace: shop, annotations: "${noWait}"}
      spec: {selector: {app: api}, ports: [{port: 80}]}

  web:
    type: kubernetes:apps/v1:Deployment
    options: {parent: "${shop}"}
    properties:
      metadata: {name: web, namespace: shop}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: web
                image: ${image}
                command: ${serve}
                env:
                  - {name: GREETING, value: "${greeting}"}
                  - {name: PAGE, value: 'echo "$GREETING"; wget -qO- http://banner; cat /web/notice.txt; wget -qO- "http://api/?$QUERY_STRING"'}
                readinessProbe: ${ready}
                volumeMounts: [{name: source, mountPath: /web, readOnly: true}]
            volumes: [{name: source, hostPath: {path: /src/web}}]
  webService:
    type: kubernetes:core/v1:Service
    options: {parent: "${shop}"}
    properties:
      metadata: {name: web, namespace: shop, annotations: "${noWait}"}
      spec: {selector: {app: web}, ports: [{port: 80}]}

  bannerChart:
    type: kubernetes:helm.sh/v4:Chart
    options: {parent: "${shop}"}
    properties:
      name: banner
      chart: ./banner
      namespace: shop
      values: {image: "${image}", text: "${banner}"}

  edge:
    type: minikube:IngressController
    properties: {clusterId: "${dev.clusterId}", domain: shop.localhost}
  site:
    type: kubernetes:networking.k8s.io/v1:Ingress
    options: {parent: "${shop}"}
    properties:
      metadata: {name: site, namespace: shop}
      spec:
        rules:
          - host: ${edge.domain}
            http:
              paths:
                - {path: /, pathType: Prefix, backend: {service: {name: "${webService.metadata.name}", port: {number: 80}}}}
outputs:
  url: ${edge.url}
  caCertificate: ${edge.caCertificate}
  clusterName: ${dev.clusterName}
