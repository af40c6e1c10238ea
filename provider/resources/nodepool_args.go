package resources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// NodePoolArgs are a pool's inputs.
type NodePoolArgs struct {
	AttachmentArgs
	Name      *string           `pulumi:"name,optional"`
	NodeCount *int              `pulumi:"nodeCount,optional"`
	Labels    map[string]string `pulumi:"labels,optional"`
	Taints    []Taint           `pulumi:"taints,optional"`
	CPUs      any               `pulumi:"cpus,optional"`
	Memory    any               `pulumi:"memory,optional"`
}

// Taint keeps pods that don't tolerate it off a pool's nodes.
type Taint struct {
	Key    string  `pulumi:"key"`
	Value  *string `pulumi:"value,optional"`
	Effect string  `pulumi:"effect"`
}

var TaintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

// Annotate describes the inputs.
func (args *NodePoolArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Name, "The pool's name, which its nodes carry as the label `"+kube.PoolLabel+"`. Default: the resource's name with a suffix.")
	a.Describe(&args.NodeCount, "How many nodes the pool has, 0 included. Nodes are drained before they are removed. Default: 1.")
	a.Describe(&args.Labels, "Labels for every node of the pool. Labels that others set are left alone.")
	a.Describe(&args.Taints, "Taints for every node of the pool, in place before any pod can be scheduled there.")
	a.Describe(&args.CPUs, "CPUs for each node: a count or `no-limit`, which work as the cluster's `cpus` does. Default: the cluster's. With docker and podman, a change applies in place, node by node. With other drivers it replaces the pool's nodes.")
	a.Describe(&args.Memory, "Memory for each node: megabytes, a size such as `4g`, or `no-limit`. Default: the cluster's. With docker and podman, a change applies in place, node by node. With other drivers it replaces the pool's nodes.")
}

// Annotate describes a taint.
func (t *Taint) Annotate(a infer.Annotator) {
	a.Describe(&t.Key, "The key that a toleration must match.")
	a.Describe(&t.Value, "The value that a toleration must match, if any.")
	a.Describe(&t.Effect, "`NoSchedule`, `PreferNoSchedule` or `NoExecute`.")
}

// Check validates the inputs that are known, and names the pool.
func (*NodePool) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[NodePoolArgs], error) {
	args, failures, err := infer.DefaultCheck[NodePoolArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[NodePoolArgs]{Inputs: args, Failures: failures}, err
	}
	c := protocol.CallOf(ctx)
	if protocol.Text(args.Name) == "" && !c.Unknown("name") {
		name, err := protocol.AutoName(ctx, req.OldInputs.Get("name"), "", options.AutoName(c.URN.Name(), string(c.URN)))
		if err != nil {
			return infer.CheckResponse[NodePoolArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, []options.Problem{{Property: "name", Reason: err.Error()}})}, nil
		}
		args.Name = &name
	}
	_, problems := args.pool(c)
	return infer.CheckResponse[NodePoolArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, append(args.problems(c), problems...))}, nil
}

// pool returns the meaning of the inputs, and what is wrong with those that are known.
func (args NodePoolArgs) pool(c *protocol.Call) (spec.PoolInputs, []options.Problem) {
	var problems []options.Problem
	fail := func(property, format string, a ...any) {
		if !c.Unknown(property) {
			problems = append(problems, options.Problem{Property: property, Reason: fmt.Sprintf(format, a...)})
		}
	}
	pool := spec.PoolInputs{Name: protocol.Text(args.Name), Count: *cmp.Or(args.NodeCount, new(1))}
	if len(validation.IsDNS1123Label(pool.Name)) > 0 {
		fail("name", "must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end")
	}
	if pool.Count < 0 || pool.Count >= options.MaxNodes {
		fail("nodeCount", "must be from 0 to %d", options.MaxNodes-1)
	}
	pool.Labels = cleanLabels(args.Labels, fail)
	pool.Taints = cleanTaints(args.Taints, fail)

	library := linked.Builtin()
	size := rules.Check(&library, map[string]any{options.Cpus: args.CPUs, options.Memory: args.Memory, options.Force: true})
	for _, failure := range size.Failures {
		fail(failure.Property, "%s", failure.Reason)
	}
	pool.CPUs, pool.Memory = size.Values[options.Cpus], size.Values[options.Memory]
	for _, name := range []string{options.Cpus, options.Memory} {
		if size.Values[name].String() == "max" {
			fail(name, `can't be "max" in a pool; give an amount, or "no-limit"`)
		}
	}
	const leastMemory = 512
	if megabytes := pool.Memory.Int(); megabytes > 0 && megabytes < leastMemory {
		fail(options.Memory, `%d MB is below the %d MB that a worker needs; a bare number is megabytes, so write "4g" for 4 GB`, megabytes, leastMemory)
	}
	return pool, problems
}

type failFunc func(property, format string, a ...any)

// checkPair checks the key and value of a label or a taint, which have the same rules.
func checkPair(property, key, value string, fail failFunc) {
	if reasons := validation.IsQualifiedName(key); len(reasons) > 0 {
		fail(property, "the key %q is not valid: %s", key, reasons[0])
	}
	if reasons := validation.IsValidLabelValue(value); len(reasons) > 0 {
		fail(property, "the value %q of %q is not valid: %s", value, key, reasons[0])
	}
	if key == kube.PoolLabel || slices.ContainsFunc([]string{"kubernetes.io/", "minikube.k8s.io/", "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"},
		func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		fail(property, "the key %q is managed by Kubernetes, minikube or the pool itself; choose another", key)
	}
}

func cleanLabels(given map[string]string, fail failFunc) map[string]string {
	if len(given) > options.MaxEntries {
		fail("labels", "has %d entries; the limit is %d", len(given), options.MaxEntries)
		return nil
	}
	labels := map[string]string{}
	for _, spelled := range slices.Sorted(maps.Keys(given)) {
		key, value := strings.TrimSpace(spelled), strings.TrimSpace(given[spelled])
		if other, repeated := labels[key]; repeated && other != value {
			fail("labels", "gives %q two different values; keep one", key)
		}
		checkPair("labels", key, value, fail)
		labels[key] = value
	}
	return labels
}

func cleanTaints(given []Taint, fail failFunc) []home.Taint {
	if len(given) > options.MaxEntries {
		fail("taints", "has %d entries; the limit is %d", len(given), options.MaxEntries)
		return nil
	}
	var taints []home.Taint
	for _, t := range given {
		taint := home.Taint{Key: strings.TrimSpace(t.Key), Value: protocol.Text(t.Value)}
		checkPair("taints", taint.Key, taint.Value, fail)
		if i := slices.IndexFunc(TaintEffects, func(effect string) bool { return strings.EqualFold(effect, strings.TrimSpace(t.Effect)) }); i >= 0 {
			taint.Effect = TaintEffects[i]
		} else {
			fail("taints", "the effect %q of %q is not one of %s", t.Effect, taint.Key, strings.Join(TaintEffects, ", "))
		}
		taints = append(taints, taint)
	}
	slices.SortFunc(taints, func(a, b home.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
	})
	taints = slices.Compact(taints)
	for i := 1; i < len(taints); i++ {
		if taints[i].Key == taints[i-1].Key && taints[i].Effect == taints[i-1].Effect {
			fail("taints", "gives %q two values for one effect; keep one", taints[i].Key)
		}
	}
	return taints
}

// poolArgs returns the inputs that describe a pool as it is.
func poolArgs(clusterName string, pool *spec.PoolInputs) NodePoolArgs {
	args := NodePoolArgs{AttachmentArgs: AttachmentArgs{ClusterName: &clusterName}, Name: &pool.Name, NodeCount: &pool.Count, Labels: pool.Labels}
	for _, t := range pool.Taints {
		taint := Taint{Key: t.Key, Effect: t.Effect}
		if t.Value != "" {
			taint.Value = &t.Value
		}
		args.Taints = append(args.Taints, taint)
	}
	if pool.CPUs != nil {
		args.CPUs = options.Named(options.Cpus).Input(pool.CPUs)
	}
	if pool.Memory != nil {
		args.Memory = options.Named(options.Memory).Input(pool.Memory)
	}
	return args
}
