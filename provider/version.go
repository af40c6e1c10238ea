package provider

// Version is the one version of the plugin, the schema and the SDKs. It stands in the source so that
// a plain `go build` has it.
const Version = "0.1.0"

// downloadURL tells Pulumi where to fetch the plugin. Only a release sets it, through the linker.
var downloadURL string
