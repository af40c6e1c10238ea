package linked

import (
	"net/http"
	_ "unsafe" // for go:linkname

	_ "github.com/hashicorp/go-getter" // so that its variable is set before ours are read
)

// Downloader is the client through which minikube fetches preloads, programs and boot images.
//
//go:linkname Downloader github.com/hashicorp/go-getter.httpClient
var Downloader *http.Client
