package linked

import "k8s.io/client-go/features"

// minikube reaches the API server directly, and not through the host's proxy, by clearing the Proxy of its client's
// http.Transport. Two features of client-go wrap that transport, and minikube then can't find it.
func init() {
	features.ReplaceFeatureGates(bareTransportGates{defaults: features.FeatureGates()})
}

// bareTransportGates are client-go's feature gates, with those that wrap the transport turned off.
type bareTransportGates struct {
	defaults features.Gates
}

func (g bareTransportGates) Enabled(feature features.Feature) bool {
	wrapsTransport := feature == features.ClientsAllowTLSCacheGC || feature == features.ClientsAllowCARotation
	return !wrapsTransport && g.defaults.Enabled(feature)
}
