package nodepool

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// minMemoryMB is the least memory that a worker node needs.
const minMemoryMB = 512

// Args are a pool's inputs.
type Args struct {
	attachment.Target
	Name      *string           `pulumi:"name,optional"`
	NodeCount *int              `pulumi:"nodeCount,optional"`
	Labels    map[string]string `pulumi:"labels,optional"`
	Taints    []Taint           `pulumi:"taints,optional"`
	CPUs      any               `pulumi:"cpus,optional"`
	Memory    any               `pulumi:"memory,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Name, "The pool's name, which its nodes carry as the label `"+kube.PoolLabel+"`. "+
		"Default: the resource's name with a suffix.")
	a.Describe(&args.NodeCount, "How many nodes the pool has, 0 included. Nodes are drained before they are removed. "+
		"Default: 1.")
	a.Describe(&args.Labels, "Labels for every node of the pool. Labels that others set are left alone.")
	a.Describe(&args.Taints, "Taints for every node of the pool, in place before any pod can be scheduled there.")
	a.Describe(&args.CPUs, "CPUs for each node: a count or `no-limit`, which work as the cluster's `cpus` does. "+
		"Default: the cluster's. With docker and podman, a change applies in place, node by node. "+
		"With other drivers it replaces the pool's nodes.")
	a.Describe(&args.Memory, "Memory for each node: megabytes, a size such as `4g`, or `no-limit`. Default: the "+
		"cluster's. With docker and podman, a change applies in place, node by node. "+
		"With other drivers it replaces the pool's nodes.")
}

// Check validates the inputs that are known, and names a pool that has no name.
func (*NodePool) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)

		if protocol.Text(args.Name) == "" && !call.Unknown("name") {
			name, err := protocol.AutoName(ctx, protocol.NameCandidates{
				Earlier: req.OldInputs.Get("name"),
				Default: options.AutoName(call.URN.Name(), string(call.URN)),
			})
			if err != nil {
				problems.Add("name", err)
				return problems.List(), nil
			}
			args.Name = &name
		}

		args.Validate(call, problems)
		args.parse(problems)
		return problems.List(), nil
	})
}

// pool returns the pool that the inputs describe, once they have passed Check.
func (args Args) pool(call *protocol.Call) spec.PoolInputs {
	return args.parse(protocol.NewProblems(call))
}

// parse returns the pool that the inputs describe, and adds what is wrong with them to problems.
func (args Args) parse(problems *protocol.Problems) spec.PoolInputs {
	pool := spec.PoolInputs{Name: protocol.Text(args.Name), Count: 1}
	if len(validation.IsDNS1123Label(pool.Name)) > 0 {
		problems.Addf("name",
			"must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end")
	}

	if args.NodeCount != nil {
		pool.Count = *args.NodeCount
	}
	if pool.Count < 0 || pool.Count >= options.MaxNodes {
		problems.Addf("nodeCount", "must be from 0 to %d", options.MaxNodes-1)
	}

	pool.Labels = parseLabels(args.Labels, problems)
	pool.Taints = parseTaints(args.Taints, problems)
	pool.CPUs, pool.Memory = args.parseSize(problems)
	return pool
}

// parseSize reads cpus and memory by the rules of a Cluster's inputs of those names.
func (args Args) parseSize(problems *protocol.Problems) (cpus, memory options.Value) {
	library := linked.Builtin()
	size := rules.Check(&library, map[string]any{
		options.Cpus:   args.CPUs,
		options.Memory: args.Memory,
		options.Force:  true, // skips the minimum sizes, which are those of a control plane
	})
	for _, failure := range size.Failures {
		problems.Addf(failure.Property, "%s", failure.Reason)
	}

	for _, input := range []string{options.Cpus, options.Memory} {
		if size.Values[input].String() == "max" {
			problems.Addf(input, `can't be "max" in a pool; give an amount, or "no-limit"`)
		}
	}
	if megabytes := size.Values[options.Memory].Int(); megabytes > 0 && megabytes < minMemoryMB {
		problems.Addf(options.Memory,
			`%d MB is below the %d MB that a worker needs; a bare number is megabytes, so write "4g" for 4 GB`,
			megabytes, minMemoryMB)
	}
	return size.Values[options.Cpus], size.Values[options.Memory]
}
