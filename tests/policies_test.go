//go:build e2e

package tests

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// policyEngine takes an image, a certificate and its key. It is slow to start, as real ones are.
const policyEngine = `
{apiVersion: v1, kind: Namespace, metadata: {name: policy}}
---
{apiVersion: v1, kind: Secret, metadata: {name: engine, namespace: policy}, data: {tls.crt: %[2]s, tls.key: %[3]s}}
---
{apiVersion: v1, kind: Service, metadata: {name: engine, namespace: policy},
  spec: {selector: {app: engine}, ports: [{port: 443, targetPort: 8443}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: engine, namespace: policy}
spec:
  selector: {matchLabels: {app: engine}}
  template:
    metadata: {labels: {app: engine}}
    spec:
      volumes: [{name: tls, secret: {secretName: engine}}, {name: program, hostPath: {path: /opt/backend}}]
      containers:
        - name: engine
          image: %[1]s
          command: [sh, -c, 'sleep 3; exec /opt/backend webhook']
          readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
          volumeMounts: [{name: tls, mountPath: /tls}, {name: program, mountPath: /opt, readOnly: true}]
`

// policies takes the engine's certificate. The admission policy refuses what Kubernetes' own pods need.
const policies = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: engine}
webhooks:
  - name: validate.policy.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {caBundle: %[1]s, service: {namespace: policy, name: engine, path: /validate}}
    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [policy]}]}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: ["", apps], apiVersions: ["*"],
         resources: [pods, deployments, daemonsets, configmaps]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: engine}
webhooks:
  - name: mutate.policy.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: {caBundle: %[1]s, service: {namespace: policy, name: engine, path: /mutate}}
    objectSelector: {matchLabels: {inject: "yes"}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-host-network}
spec:
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}
  validations: [{expression: "!has(object.spec.hostNetwork) || !object.spec.hostNetwork"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-host-network}
spec: {policyName: no-host-network, validationActions: [Deny]}
`

// governed takes an image. Its StatefulSet's pod has a finalizer that nothing removes, and so has a pod of the other
// namespace.
const governed = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app, inject: "yes"}, finalizers: [policy.test/hold]}
    spec:
      containers: [{name: app, image: %[1]s, command: [httpd, -f, -p, "80"]}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: leaving}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: leaving, finalizers: [policy.test/hold]}}
`

func TestE2EPolicies(t *testing.T) {
	const saved, restored = "e2e-governed", "e2e-governed-again"
	h := newHost(t)
	path := filepath.Join(h.folder, "dev.snapshot")
	mounts := []object{mount(filepath.Join(root, ".build"), "/opt/backend")}
	s := h.clusterStack("save", object{"clusterName": saved, "mounts": mounts, "addons": []string{"metrics-server"}})
	s.up()

	certificate, key, err := cert.GenerateSelfSignedCertKey("engine.policy.svc", nil, nil)
	require.NoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	apply := func(manifest string, values ...any) {
		h.kubectl(saved, "apply", "--filename", h.write("manifest.yaml", fmt.Sprintf(manifest, values...)))
	}
	refuses := func(cluster string) bool {
		printed, _ := h.try("kubectl", "--context", cluster, "run", "outlaw", "--image", webImage,
			"--labels=forbidden=yes", "--dry-run=server")
		return strings.Contains(printed, "the policy forbids it")
	}
	apply(policyEngine, webImage, encode(certificate), encode(key))
	h.kubectl(saved, "wait", "--for=condition=Available", "deployment/engine", "--namespace=policy", "--timeout=2m")
	apply(policies, encode(certificate))
	h.eventually("the policy is in force", func() bool { return refuses(saved) })
	apply(governed, webImage)
	h.kubectl(saved, "rollout", "status", "statefulset/app")
	h.kubectl(saved, "delete", "namespace/leaving", "--wait=false")
	h.kubectl(saved, "wait", "--for=condition=Available", "apiservice/v1beta1.metrics.k8s.io", "--timeout=3m")
	admission := func(cluster string) string {
		return h.get(cluster,
			"validatingwebhookconfigurations,mutatingwebhookconfigurations,validatingadmissionpolicies",
			".items[*]['webhooks', 'spec']")
	}
	before := admission(saved)

	h.step("a save leaves the policy in force", func(t *testing.T) {
		_, options := s.addSnapshot(path)
		options["retainOnDelete"] = true
		require.NotContains(t, s.up(), "Not every workload")
		require.True(t, refuses(saved))
		s.destroy()
	})
	inputs := object{"clusterName": restored, "fromSnapshot": path, "mounts": mounts}
	r := h.clusterStack("restore", inputs)
	h.step("a restore brings it back, and no workload gets past it meanwhile", func(t *testing.T) {
		require.NotRegexp(t, "Not every workload|still belong", r.up())
		require.True(t, refuses(restored))
		require.Equal(t, before, admission(restored))
		require.Equal(t, "yes true",
			h.get(restored, "pod/app-0", ".metadata.annotations.mutated} {.status.containerStatuses[0].ready"))
		require.Equal(t, "Terminating", h.get(restored, "namespace/leaving", ".status.phase"))
		h.kubectl(restored, "wait", "--for=condition=Available", "apiservice/v1beta1.metrics.k8s.io", "--timeout=30s")
		h.requireUsable(restored, "cluster.local")
	})
	h.step("so does a start with new flags", func(t *testing.T) {
		// Otherwise it depends on chance whether the webhook answers by the time that minikube needs it.
		h.kubectl(restored, "patch", "deployment/engine", "--namespace=policy", "--type=json", "--patch",
			`[{"op": "replace", "path": "/spec/template/spec/containers/0/command/2",
				"value": "sleep 15; exec /opt/backend webhook"}]`)
		h.kubectl(restored, "rollout", "status", "deployment/engine", "--namespace=policy")
		inputs["extraConfig"] = []string{"apiserver.v=1", restartingFlag}
		require.NotContains(t, r.up(), "Not every workload")
		require.True(t, refuses(restored))
	})
	r.destroy()
}
