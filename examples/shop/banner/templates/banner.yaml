apiVersion: apps/v1
kind: Deployment
metadata:
  name: banner
spec:
  selector: {matchLabels: {app: banner}}
  template:
    metadata: {labels: {app: banner}}
    spec:
      containers:
        - name: banner
          image: {{ .Values.image | quote }}
          command: [sh, -c, 'echo "$TEXT" >/tmp/index.html; trap exit TERM; httpd -f -p 80 -h /tmp & wait']
          env:
            - name: TEXT
              value: {{ .Values.text | quote }}
          readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata:
  name: banner
  annotations: {pulumi.com/skipAwait: "true"}
spec: {selector: {app: banner}, ports: [{port: 80}]}
