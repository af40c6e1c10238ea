# With this, `pulumi package add` can build the plugin from a git URL.
runtime: go
