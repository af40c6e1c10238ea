package linked

import (
	"net/http"
	_ "unsafe" // for go:linkname

	_ "github.com/hashicorp/go-getter" // initialises the variable that Downloader is linked to
)

// Downloader is the client through which minikube fetches preloads, programs and boot images.
//
//go:linkname Downloader github.com/hashicorp/go-getter.httpClient
var Downloader *http.Client
