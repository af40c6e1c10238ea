package minikube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil/kverify"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// runStart runs a job that starts Kubernetes, and ends it early when that can't succeed.
// onStep, if not nil, is called at each of minikube's steps.
func (op *operation) runStart(ctx context.Context, j job, onStep func(register.RegStep)) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	name, limit := op.c.Name, op.waitTimeout()
	// A first start may pull images for long without a word, so only a timeout that was asked for
	// applies to it.
	timed := op.c.record.Built || op.Values["waitTimeout"] != nil
	stalled, watching := time.NewTimer(0), false
	defer func() { stalled.Stop() }()

	return op.run(ctx, j, func(e event) {
		if e.statusLine() == "" {
			return
		}
		stalled.Stop()
		step := register.RegStep(e.Data.Name)
		if onStep != nil {
			onStep(step)
		}
		if e.Type != eventStep || !slices.Contains(kubernetesSteps, step) {
			return
		}
		if timed {
			stalled = time.AfterFunc(limit, func() {
				abort(fmt.Errorf("after %s (waitTimeout), minikube was still at: %s", limit, e.statusLine()))
			})
		}
		if !watching {
			watching = true
			go op.watchStart(ctx, name, abort)
		}
	})
}

// watchStart takes its own view of the cluster, in which minikube has by now chosen the driver.
func (op *operation) watchStart(ctx context.Context, name string, abort context.CancelCauseFunc) {
	c, err := op.locate(ctx, Ref{Name: name})
	if err != nil || c.profile == nil {
		return
	}
	if !op.Values["deleteOnFailure"].Bool() { // with it, minikube removes the node itself
		go watchFirstNode(ctx, c.engine, name, abort)
	}
	op.watchForRejectedSettings(ctx, c, abort)
}

// watchFirstNode aborts when the first node's container, or the engine, goes down. Waiting for
// Kubernetes would otherwise go on for minutes, and end in a timeout that names no cause.
func watchFirstNode(ctx context.Context, engine containerEngine, name string, abort context.CancelCauseFunc) {
	if !driver.IsKIC(engine.program) {
		return
	}
	if _, err := engine.run(ctx, "wait", name); err != nil {
		abort(fmt.Errorf("lost sight of the node %s: %w", name, err))
	} else {
		abort(fmt.Errorf("the container of the node %s has stopped", name))
	}
}

var kubernetesSteps = []register.RegStep{
	register.PreparingKubernetes, register.PreparingKubernetesCerts, register.PreparingKubernetesControlPlane,
	register.PreparingKubernetesBootstrapToken, register.ConfiguringCNI, register.VerifyingKubernetes, register.EnablingAddons,
}

// complaintsScript prints the last words of system containers that exited, and of the kubelet.
const complaintsScript = `for id in $(crictl ps -aq --state exited --label io.kubernetes.pod.namespace=kube-system); do
  crictl logs --tail 200 "$id" 2>&1
done | grep -E 'flag|feature gate|"command failed"' | grep -vE 'deadline|refused|timed out|timeout'
journalctl -u kubelet -o cat -n 400 | grep -E 'unknown flag|invalid argument|feature gate'; true`

// watchForRejectedSettings aborts once a component refuses a declared flag or feature gate.
// minikube would wait minutes for it, and then report only a timeout.
func (op *operation) watchForRejectedSettings(ctx context.Context, c *Cluster, abort context.CancelCauseFunc) {
	symptoms := rejectionSymptoms(op.Values)
	if c.halfBuilt() && op.Values["extraConfig"] != nil {
		// A new cluster has no earlier settings whose complaints could still be in its logs.
		symptoms[`"command failed"`] = "extraConfig"
	}
	for delay := 12 * time.Second; len(symptoms) > 0; delay = 4 * time.Second {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		complaints, _ := op.shell(ctx, c, c.Name, complaintsScript)
		for line := range strings.Lines(complaints) {
			for symptom, property := range symptoms {
				if strings.Contains(strings.TrimSpace(line)+`"`, symptom) {
					abort(errors.New(property + " has a setting that Kubernetes refuses; correct or remove it: " + strings.TrimSpace(line)))
					return
				}
			}
		}
	}
}

// rejectionSymptoms maps what a component says of a bad setting to the property that holds it.
// A closing quote stands for the end of the line too, so that no setting matches a longer one.
func rejectionSymptoms(values options.Values) map[string]string {
	symptoms := map[string]string{}
	for _, entry := range values["extraConfig"] {
		setting, value, _ := strings.Cut(entry, "=")
		_, flag, _ := strings.Cut(setting, ".")
		symptoms[`unknown flag: --`+flag+`"`] = "extraConfig"
		symptoms[`flag provided but not defined: -`+flag+`"`] = "extraConfig"
		symptoms[fmt.Sprintf(`invalid argument %q for "--%s"`, value, flag)] = "extraConfig"
	}
	for _, gate := range settingsOf(options.Named("featureGates"), values["featureGates"]) {
		name, _, _ := strings.Cut(gate, "=")
		symptoms[`unrecognized feature gate: `+name+`"`] = "featureGates"
	}
	return symptoms
}

// restartArgs returns the command that starts an existing cluster as its profile describes it.
// Naming the driver, runtime, version and mount keeps this machine's settings from changing them.
func (op *operation) restartArgs() []string {
	profile := op.c.profile
	args := []string{
		"start", "--driver=" + profile.Driver, "--container-runtime=" + profile.KubernetesConfig.ContainerRuntime,
		"--kubernetes-version=" + profile.KubernetesConfig.KubernetesVersion, "--mount-string=" + mountInUse(profile),
	}
	if hasKubernetes(profile) {
		args = append(args, options.Named("wait").Args(waitList(op.Values["wait"]))...)
	}
	return append(args, op.c.record.StartArgs...)
}

// waitList returns the wait option as minikube needs it. Among other entries, it would ignore "all".
func waitList(wait options.Value) options.Value {
	switch {
	case wait == nil:
		return kverify.DefaultWaitList
	case slices.Contains(wait, "all"):
		return options.Value{"all"}
	}
	return wait
}

// start brings an existing cluster up from any state, and never wipes a node.
func (op *operation) start(ctx context.Context) error {
	if err := op.unpause(ctx); err != nil {
		return err
	}
	if op.c.count(machineRunning) == 0 {
		op.c.booted = time.Now().Add(-clockSlack)
	}
	// After an upgrade, minikube would set a further node's runtime up for the release it was made with.
	for i := range op.c.profile.Nodes {
		op.c.profile.Nodes[i].KubernetesVersion = op.c.profile.KubernetesConfig.KubernetesVersion
	}
	err := op.borrowProfile(ctx, func() error {
		return op.runStartQuickly(ctx, job{Kind: jobCommand, Args: op.restartArgs(), Protect: true, Reapply: op.reapply}, nil)
	})
	if err != nil || !hasKubernetes(op.c.profile) {
		return err
	}
	op.started = true
	if len(op.c.record.Pending) == 0 || len(op.c.profile.Nodes) == 1 {
		return nil
	}
	return op.renewKubelets(ctx, op.c.profile.Nodes[1:])
}

// renewKubelets is for further nodes, whose kubelet starts at boot, before minikube writes its new
// flags. It waits for their reports, since the API shows the old kubelets' Ready until then.
func (op *operation) renewKubelets(ctx context.Context, nodes []config.Node) error {
	c, restarted := op.c, time.Now().Truncate(time.Second)
	for _, n := range nodes {
		if err := op.restartKubelet(ctx, c.machineName(n)); err != nil {
			return err
		}
	}
	if err := op.awaitAPI(ctx); err != nil || !c.inContainers() { // another machine's clock can't tell
		return err
	}
	return op.poll(ctx, func(ctx context.Context) string {
		if _, err := c.probe(ctx); err != nil {
			return fmt.Sprintf("the API server does not answer: %v", err)
		}
		for _, n := range nodes {
			if ready := readiness(c.kubeNodes[c.kubeName(n)]); ready == nil || ready.LastHeartbeatTime.Time.Before(restarted) {
				return fmt.Sprintf("the node %s has not reported yet", c.kubeName(n))
			}
		}
		return ""
	})
}

// clockSlack is how far minikube lets a virtual machine's clock drift from the host's.
const clockSlack = 3 * time.Second

func (op *operation) restartKubelet(ctx context.Context, machine string) error {
	_, err := op.shell(ctx, op.c, machine, "systemctl daemon-reload && systemctl restart kubelet")
	return err
}

func (op *operation) thaw(ctx context.Context) error {
	for machine, state := range op.c.machines {
		if state == machineFrozen {
			if _, err := op.c.engine.query(ctx, "unpause", machine); err != nil {
				return err
			}
			op.c.machines[machine] = machineRunning
		}
	}
	return nil
}

func (op *operation) unpause(ctx context.Context) error {
	if err := op.thaw(ctx); err != nil {
		return err
	}
	if op.c.Status != Paused || !op.paused(ctx, op.c) {
		return nil
	}
	if err := op.run(ctx, job{Kind: jobCommand, Args: []string{"unpause", "--all-namespaces"}}, nil); err != nil {
		return err
	}
	op.c.Status = Degraded
	return nil
}
