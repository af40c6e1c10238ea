package nodefiles

import (
	"context"
	"maps"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// Read returns files, caCertificates and registries as the profile has them.
func Read(c *observe.Cluster, _ options.Values) options.Values {
	// A file that can't be read counts as empty here. The next update reports the error.
	saved, _ := c.NodeConfig()
	return saved.Values()
}

// Import adds caCertificates and registries. It leaves files out: they may be secret, and the state would have them
// unencrypted.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	maps.Copy(values, Read(c, nil))
	delete(values, options.Files)
}
