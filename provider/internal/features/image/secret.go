package image

import (
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// isSecret reports whether any of an image's names is a secret. log must be that of the image's own resource, which
// knows that resource's secrets.
func isSecret(log *oplog.Log, use home.ImageRecord) bool {
	names := append([]string{use.Name, use.Archive}, use.Tags...)
	return slices.ContainsFunc(names, func(name string) bool { return log.Redact(name) != name })
}

// hideSecretNames keeps the secret names of all recorded images out of the log and the messages. An operation calls it
// before it loads or removes the images of other resources, because it does not know their secrets otherwise.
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
