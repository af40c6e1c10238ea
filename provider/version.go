package provider

// Version is the version of the plugin, the schema and the SDKs. It is a constant, and no linker flag, so that a
// plain `go build` has it.
const Version = "0.3.0"

// ReleaseURL is where a release's plugin can be downloaded. schema.json always names it, since the
// Pulumi Registry reads that file at the release's tag.
const ReleaseURL = "github://api." + repository

// downloadURL tells Pulumi where to download the plugin. Only a release build sets it, with a linker flag.
var downloadURL string
