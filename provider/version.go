package provider

// Version is the one version of the plugin, the schema and the SDKs. It stands in the source so that
// a plain `go build` has it.
const Version = "0.3.0"

// ReleaseURL is where a release's plugin can be downloaded. schema.json always names it, since the
// Pulumi Registry reads that file at the release's tag.
const ReleaseURL = "github://api." + repository

// downloadURL has Pulumi fetch the plugin. Only a release sets it, through the linker.
var downloadURL string
