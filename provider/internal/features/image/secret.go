package image

import (
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// isSecret reports whether the log of the image's own resource hides any of its names.
func isSecret(log *oplog.Log, use home.ImageRecord) bool {
	names := append([]string{use.Name, use.Archive}, use.Tags...)
	return slices.ContainsFunc(names, func(name string) bool { return log.Redact(name) != name })
}

// hideSecretNames is for an operation that loads or removes the images of other resources, whose secrets it lacks.
func hideSecretNames(c *observe.Cluster) {
	var names []string
	for _, use := range c.Record.Images {
		if use.Secret {
			names = slices.Concat(names, use.Tags, []string{use.Name, use.Archive})
		}
	}
	for _, old := range c.Record.RetiredImages {
		if old.Secret {
			names = slices.Concat(names, old.Tags, []string{old.Ref, old.Name, old.Archive})
		}
	}
	c.Log.Conceal(names)
}
