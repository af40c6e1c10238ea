package kube

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

// database is a StatefulSet with a Service that answers. A test changes one thing of it.
type database struct {
	set      appsv1.StatefulSet
	pod      corev1.Pod
	service  corev1.Service
	slice    discoveryv1.EndpointSlice
	answers  string
	expected Comeback
}

func newDatabase() *database {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }
	d := &database{answers: "shop/sql", expected: Comeback{Pods: Workloads{"shop/db": 1}}}
	d.set = appsv1.StatefulSet{
		ObjectMeta: named("db"),
		Status:     appsv1.StatefulSetStatus{Replicas: 1, UpdatedReplicas: 1},
	}
	d.pod = corev1.Pod{ObjectMeta: named("db-0"), Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways}}
	d.pod.CreationTimestamp = metav1.Now()
	d.pod.Labels = map[string]string{"app": "db"}
	d.pod.OwnerReferences = []metav1.OwnerReference{{Name: "db", Controller: new(true)}}
	d.pod.Status.PodIPs = []corev1.PodIP{{IP: "10.244.0.9"}}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	d.pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "db", ContainerID: "containerd://new", Ready: true, State: running},
	}
	d.service = corev1.Service{ObjectMeta: named("sql"), Spec: corev1.ServiceSpec{
		ClusterIP: "10.96.0.20",
		Selector:  d.pod.Labels,
		Ports:     []corev1.ServicePort{{Port: 5432, Protocol: corev1.ProtocolTCP}},
	}}
	d.slice = discoveryv1.EndpointSlice{ObjectMeta: named("sql-1")}
	d.slice.Labels = map[string]string{discoveryv1.LabelServiceName: "sql"}
	d.slice.Endpoints = []discoveryv1.Endpoint{
		{Addresses: []string{"10.244.0.9"}, TargetRef: &corev1.ObjectReference{}},
	}
	return d
}

func (d *database) container() *corev1.ContainerStatus { return &d.pod.Status.ContainerStatuses[0] }

func (d *database) crashLoop() {
	*d.container() = corev1.ContainerStatus{
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
	}
}

func (d *database) client() (*Client, *Health) {
	booted := func(string) time.Time { return time.Now().Add(-time.Minute) }
	return &Client{Interface: fake.NewClientset(&d.set, &d.pod, &d.service, &d.slice)}, &Health{booted: booted}
}

func TestWhatAComebackWaitsFor(t *testing.T) {
	notReady := []Problem{{Reason: "the pod db-0 is not ready"}}
	staleEndpoints := []Problem{
		{Reason: "the endpoints of the Service shop/sql do not match its pods", NoProgress: true},
	}
	for name, c := range map[string]struct {
		change func(*database)
		want   []Problem
	}{
		"all is back":             {func(*database) {}, nil},
		"the status is of before": {func(d *database) { d.expected.Ended = []string{"new"} }, notReady},
		"it is from before a boot": {
			func(d *database) { d.container().State.Running.StartedAt.Time = time.Now().Add(-time.Hour) },
			notReady,
		},
		"its Service leads to the host, where nothing answers": {
			func(d *database) {
				d.slice.Labels[discoveryv1.LabelManagedBy] = DiversionManager
				d.slice.Endpoints = []discoveryv1.Endpoint{{Addresses: []string{"192.168.49.189"}}}
				d.answers = ""
			},
			nil,
		},
		"it crashes": {
			(*database).crashLoop,
			[]Problem{{Reason: "the pod db-0 is in CrashLoopBackOff", NoProgress: true}},
		},
		"it was broken before": {func(d *database) {
			d.crashLoop()
			d.expected = Comeback{Pods: Workloads{"shop/db": 0}, Unlisted: true}
		}, nil},
		"nothing is known of before": {func(d *database) {
			d.container().Ready = false
			d.expected = Comeback{Unlisted: true}
		}, notReady},
		"it rolls out": {
			func(d *database) { d.set.Generation = 2 },
			[]Problem{{Reason: "shop/db is still rolling out", NoProgress: true}},
		},
		"it lacked a pod before": {func(d *database) { d.set.Spec.Replicas = new(int32(3)) }, nil},
		"it was scaled down":     {func(d *database) { d.expected.Pods["shop/db"] = 3 }, nil},
		"another was deleted":    {func(d *database) { d.expected.Pods["shop/old"] = 1 }, nil},
		"an operator has to act": {
			func(d *database) { d.expected = Comeback{Pods: Workloads{"shop/old": 1}, Missing: true} },
			[]Problem{{Reason: "shop/old has no pod", NoProgress: true}},
		},
		"the endpoints are old": {
			func(d *database) { d.slice.Endpoints[0].Addresses = []string{"10.244.0.5"} },
			staleEndpoints,
		},
		"they have an old pod too": {
			func(d *database) { d.slice.Endpoints[0].Addresses = []string{"10.244.0.5", "10.244.0.9"} },
			staleEndpoints,
		},
		"kube-proxy lags": {
			func(d *database) { d.answers = "" },
			[]Problem{{Reason: "the Service shop/sql accepts no connection on any port", NoProgress: true}},
		},
		"it is headless": {func(d *database) {
			d.answers = ""
			d.service.Spec.ClusterIP = corev1.ClusterIPNone
		}, nil},
	} {
		d := newDatabase()
		c.change(d)
		client, health := d.client()
		shell := func(context.Context, string, string, ...string) (string, error) { return d.answers, nil }
		problems, err := client.ComebackProblems(t.Context(), health, d.expected, shell, "node")
		require.NoError(t, err, name)
		require.Equal(t, c.want, problems, name)
	}
}

func TestAPodCountsAsHealthyWhileItIsOnItsWay(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*database)
		want   int
	}{
		"ready":          {func(*database) {}, 1},
		"starting":       {func(d *database) { d.container().Ready = false }, 1},
		"being replaced": {func(d *database) { d.pod.DeletionTimestamp = new(metav1.Now()) }, 1},
		"crashing":       {(*database).crashLoop, 0},
		"never ready": {func(d *database) {
			d.container().Ready = false
			d.pod.CreationTimestamp.Time = time.Now().Add(-time.Hour)
		}, 0},
	} {
		d := newDatabase()
		c.change(d)
		client, health := d.client()
		healthy, err := client.HealthyWorkloads(t.Context(), health)
		require.NoError(t, err, name)
		require.Equal(t, Workloads{"shop/db": c.want}, healthy, name)
	}
}

func TestAPodThatWasLeftRunningIsAwaitedOnceItTurnsUnready(t *testing.T) {
	noAnswer := []Problem{{Reason: "the Service shop/sql accepts no connection on any port", NoProgress: true}}
	notReady := []Problem{{Reason: "the pod db-0 is not ready"}}
	turnReadyAgain := func(d *database) {
		later := metav1.NewTime(time.Now().Add(time.Second))
		d.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: later}}
	}
	for name, c := range map[string]struct {
		change func(*database)
		want   []Problem
	}{
		"it stays ready":    {func(*database) {}, nil},
		"it is unready":     {func(d *database) { d.container().Ready = false }, notReady},
		"it is ready again": {turnReadyAgain, noAnswer},
	} {
		d := newDatabase()
		client, health := d.client()
		expected, err := client.DisturbedWorkloads(t.Context(), health, nil)
		require.NoError(t, err, name)

		c.change(d)
		client, health = d.client()
		silent := func(context.Context, string, string, ...string) (string, error) { return "", nil }
		problems, err := client.ComebackProblems(t.Context(), health, expected, silent, "node")
		require.NoError(t, err, name)
		require.Equal(t, c.want, problems, name)
	}
}
