// Package resources has no code. The packages below it turn Pulumi's calls into operations of provider/internal.
//
// Each resource has a package of its name. That package has the resource's inputs (Args), its outputs (State), and a
// function Define, which provider.go calls. Where the real work is done by the package of the same name in
// internal/features, that is imported as "feature".
//
// The other packages hold what resources share:
//
//   - protocol adds what Pulumi's infer library leaves out, such as unknown values and secrets.
//   - instance has the provider's configuration, and what resources tell each other during a run.
//   - attachment finds the cluster that a resource is on.
//   - follower is the whole lifecycle of a resource that moves with its cluster, such as Forward.
//   - hostport checks the inputs of a resource that listens on a port of the host.
//   - servicename reads the inputs that name a Kubernetes Service.
//   - backup reads and checks the inputs that Snapshot and Restore both have.
package resources
