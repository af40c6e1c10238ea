package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	requestLimit = 20 * time.Second
	podLimit     = 4 * time.Minute
)

const claimManifest = `{metadata: {name: data}, ` +
	`spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`

// Once DNS answers, it serves a word that it made at its first start, and one of this start.
const deploymentManifest = `
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers:
        - name: web
          volumeMounts: [{name: data, mountPath: /data}]
          command:
            - sh
            - -c
            - |
              until nslookup -type=a kubernetes.default.svc.cluster.local.; do sleep 1; done
              [ -s /data/first ] || cat /proc/sys/kernel/random/uuid >/data/first
              cat /data/first /proc/sys/kernel/random/uuid >/data/index.html
              exec httpd -f -p 80 -h /data
`

// workload tells, from inside the cluster, whether its data was kept and whether it was restarted.
type workload struct {
	*scratch
	// words are those that it served first.
	words []string
}

func (w *workload) deploy(ctx context.Context) error {
	claim, deployment := &corev1.PersistentVolumeClaim{}, &appsv1.Deployment{}
	if err := errors.Join(
		yaml.Unmarshal([]byte(claimManifest), claim),
		yaml.Unmarshal([]byte(deploymentManifest), deployment),
	); err != nil {
		return err
	}
	deployment.Spec.Template.Spec.Containers[0].Image = cmp.Or(os.Getenv("WEB_IMAGE"), "busybox:1.36")
	node, err := w.api.CoreV1().Nodes().Get(ctx, w.name, metav1.GetOptions{})
	if err == nil {
		w.runtime = node.Status.NodeInfo.ContainerRuntimeVersion
		_, err = w.api.CoreV1().
			PersistentVolumeClaims(metav1.NamespaceDefault).
			Create(ctx, claim, metav1.CreateOptions{})
	}
	if err == nil {
		_, err = w.api.AppsV1().Deployments(metav1.NamespaceDefault).Create(ctx, deployment, metav1.CreateOptions{})
	}
	if err == nil {
		w.words, err = w.page(ctx)
	}
	return err
}

func (w *workload) page(ctx context.Context) (words []string, err error) {
	last := "there is no pod"
	err = wait.PollUntilContextTimeout(ctx, time.Second, podLimit, true, func(ctx context.Context) (bool, error) {
		pods := w.api.CoreV1().Pods(metav1.NamespaceDefault)
		listed, err := pods.List(ctx, metav1.ListOptions{})
		if err != nil || len(listed.Items) == 0 {
			return false, nil
		}
		pod := listed.Items[0]
		last = fmt.Sprintf("the pod is %s", pod.Status.Phase)
		for _, status := range pod.Status.ContainerStatuses {
			if status.State.Waiting != nil {
				last += ", with " + status.State.Waiting.Reason
			}
		}
		served, err := pods.ProxyGet("http", pod.Name, "80", "/", nil).DoRaw(ctx)
		words = strings.Fields(string(served))
		return err == nil && len(words) == 2, nil
	})
	if err != nil {
		return nil, fmt.Errorf("the workload does not answer: %s", last)
	}
	return words, nil
}

// after returns a step that makes a change in place, and then the checks.
func (w *workload) after(changes object, checks ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := w.up(ctx, changes, "update")
		for i := 0; err == nil && i < len(checks); i++ {
			err = checks[i](ctx)
		}
		return err
	}
}

func (w *workload) hasItsData(ctx context.Context) error {
	words, err := w.page(ctx)
	if err == nil && words[0] != w.words[0] {
		return errors.New("the volume lost its data")
	}
	return err
}

func (w *workload) isUndisturbed(ctx context.Context) error {
	words, err := w.page(ctx)
	if err == nil && words[1] != w.words[1] {
		return errors.New("the workload was restarted")
	}
	return err
}
