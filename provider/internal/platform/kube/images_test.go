package kube

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
)

func templateWith(image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
}

func revisionMeta(owner string, number int) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            fmt.Sprint(owner, number),
		Annotations:     map[string]string{revisionAnnotation: fmt.Sprint(number)},
		OwnerReferences: []metav1.OwnerReference{{UID: types.UID(owner), Controller: new(true)}},
	}
}

func replicaSetRevision(owner string, number int, replicas int32) runtime.Object {
	spec := appsv1.ReplicaSetSpec{Replicas: &replicas, Template: templateWith(fmt.Sprint(owner, ":", number))}
	return &appsv1.ReplicaSet{ObjectMeta: revisionMeta(owner, number), Spec: spec}
}

func controllerRevision(owner string, number int) runtime.Object {
	const patch = `{"spec":{"template":{"$patch":"replace","spec":{"containers":[{"image":"%s:%d"}]}}}}`
	data := runtime.RawExtension{Raw: fmt.Appendf(nil, patch, owner, number)}
	return &appsv1.ControllerRevision{ObjectMeta: revisionMeta(owner, number), Revision: int64(number), Data: data}
}

func namesInUse(t *testing.T, objects ...runtime.Object) []string {
	use, err := (&Client{Interface: fake.NewClientset(objects...)}).ImagesInUse(t.Context())
	require.NoError(t, err)
	return slices.Collect(maps.Keys(use.Names))
}

func TestEveryKindOfWorkloadHoldsItsImages(t *testing.T) {
	scheduled := batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: templateWith("cronjob")}}
	debugger := corev1.EphemeralContainerCommon{Image: "debug"}
	volume := corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "volume"}}
	names := namesInUse(
		t,
		&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: templateWith("deployment")}},
		&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: templateWith("statefulset")}},
		&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: templateWith("daemonset")}},
		&appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Template: templateWith("replicaset")}},
		&corev1.ReplicationController{
			Spec: corev1.ReplicationControllerSpec{Template: new(templateWith("controller"))},
		},
		&batchv1.Job{Spec: batchv1.JobSpec{Template: templateWith("job")}},
		&batchv1.CronJob{Spec: batchv1.CronJobSpec{JobTemplate: scheduled}},
		&corev1.Pod{Namespace: "other", Spec: corev1.PodSpec{
			Containers:          []corev1.Container{{Image: "pod"}},
			InitContainers:      []corev1.Container{{Image: "init"}},
			EphemeralContainers: []corev1.EphemeralContainer{{EphemeralContainerCommon: debugger}},
			Volumes:             []corev1.Volume{{VolumeSource: volume}},
		}},
	)
	require.ElementsMatch(t, []string{
		"deployment", "statefulset", "daemonset", "replicaset", "controller", "job", "cronjob",
		"pod", "init", "debug", "volume",
	}, names)
}

func TestOnlyTheLastTwoRevisionsHoldImages(t *testing.T) {
	names := namesInUse(t,
		replicaSetRevision("web", 8, 0), replicaSetRevision("web", 9, 0), replicaSetRevision("web", 10, 1),
		replicaSetRevision("stuck", 1, 1), replicaSetRevision("stuck", 2, 0), replicaSetRevision("stuck", 3, 1),
		controllerRevision("db", 1), controllerRevision("db", 2), controllerRevision("db", 3),
	)
	require.ElementsMatch(t, []string{"web:9", "web:10", "stuck:1", "stuck:2", "stuck:3", "db:2", "db:3"}, names)
}
