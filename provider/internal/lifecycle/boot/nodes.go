package boot

import (
	"context"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// StartNodes starts those of the nodes that are down, one at a time, beside a cluster that runs.
func (s *Starter) StartNodes(ctx context.Context, nodes []config.Node) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, n := range nodes {
		if s.h.Cluster.MachineProblem(n) == "" {
			continue
		}
		if err := s.startNode(ctx, n); err != nil {
			return err
		}
	}
	return s.h.AwaitAPI(ctx)
}

func (s *Starter) startNode(ctx context.Context, n config.Node) error {
	if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
		return err
	}
	if err := s.runNodeJob(ctx, job.Job{Kind: job.StartNode, Node: &n, RefuseWipe: true}); err != nil {
		return err
	}

	started := []string{s.h.Cluster.Machine(n)}
	if err := markStarted(ctx, s.h, started, started); err != nil {
		return err
	}
	s.Arrived = append(s.Arrived, started...)
	s.StartedNode = true
	return nil
}

// Add makes a node that the profile lists, and has it join. With a nil size, the node has the cluster's size.
func (s *Starter) Add(ctx context.Context, n config.Node, size *job.Size) error {
	if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
		return err
	}
	j := job.Job{Kind: job.StartNode, Node: &n, Size: size, LimitCPUs: s.target.LimitsCPUs}
	if err := s.runNodeJob(ctx, j); err != nil {
		return err
	}
	s.Arrived = append(s.Arrived, s.h.Cluster.Machine(n))
	return nil
}

// runNodeJob runs a job that starts a single node.
func (s *Starter) runNodeJob(ctx context.Context, j job.Job) error {
	ignoreStep := func(register.RegStep) {}
	return protectProfile(ctx, s.h, func() error { return s.runJob(ctx, j, ignoreStep) })
}
