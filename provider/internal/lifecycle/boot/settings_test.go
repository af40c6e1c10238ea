package boot

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

func watchOf(values options.Values) *settingsWatch {
	w := &settingsWatch{
		values: values, configured: configuredPrograms(values), untried: true,
		suspects: map[string]bool{}, oldRuns: map[string]bool{}, firstFailure: map[string]string{},
	}
	for program := range w.configured {
		w.suspects[program] = true
	}
	return w
}

func TestWhichErrorsAreRejections(t *testing.T) {
	const (
		invalid = `"command failed" err="authorization-mode \"Some\" is not a valid mode"`
		waiting = `"command failed" err="Get \"https://192.0.2.2:8443\": connection refused"`
	)
	for name, c := range map[string]struct {
		flag, gates string
		before, now string
		// want is the input that is blamed, or "".
		want string
	}{
		"a dropped flag": {
			flag: "scheduler.address=0.0.0.0", want: "extraConfig",
			now: "said kube-scheduler 1 Error: unknown flag: --address",
		},
		"a dropped timeout": {
			flag: "controller-manager.pod-eviction-timeout=1m", want: "extraConfig",
			now: "said kube-controller-manager 1 Error: unknown flag: --pod-eviction-timeout",
		},
		"a longer flag": {flag: "scheduler.v=2", now: "said kube-scheduler 1 Error: unknown flag: --vv"},
		"etcd's value": {
			flag: "etcd.quota-backend-bytes=4G", want: "extraConfig",
			now: `said etcd 1 invalid value "4G" for flag -quota-backend-bytes: parse error`,
		},
		"a locked gate": {
			gates: "Old=false", want: "featureGates",
			now: "said kubelet 1.5 cannot set feature gate Old to false, feature is locked to true",
		},
		"one fatal error": {flag: "apiserver.authorization-mode=Some", now: "said kube-apiserver 1 " + invalid},
		"two fatal errors": {
			flag: "apiserver.authorization-mode=Some", want: "extraConfig",
			now: "said kube-apiserver 1 " + invalid + "\nsaid kube-apiserver 2 " + invalid,
		},
		"one of them from before": {
			flag: "apiserver.authorization-mode=RBAC", before: "said kube-apiserver 1 " + invalid,
			now: "said kube-apiserver 1 " + invalid + "\nsaid kube-apiserver 2 " + invalid,
		},
		"a flag that only the release before lacked": {
			flag:   "scheduler.new=1",
			before: "said kube-scheduler 1 Error: unknown flag: --new",
			now:    "said kube-scheduler 1 Error: unknown flag: --new",
		},
		"a component that waits for another": {
			flag: "scheduler.v=2", now: "said kube-scheduler 1 " + waiting + "\nsaid kube-scheduler 2 " + waiting,
		},
		"a component without settings": {
			flag: "scheduler.v=2", now: "said kube-apiserver 1 " + invalid + "\nsaid kube-apiserver 2 " + invalid,
		},
	} {
		values := options.Values{options.ExtraConfig: {c.flag}}
		if c.gates != "" {
			values = options.Values{options.FeatureGates: {c.gates}}
		}
		w := watchOf(values)
		w.disregard(parseReport(c.before))
		w.rejection(parseReport(c.now)) //nolint:errcheck // reading the same runs twice must change nothing
		err := w.rejection(parseReport(c.now))
		if c.want == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, c.want+" has a setting that Kubernetes refuses", name)
		}
	}
}
