package operation

import (
	"os"
	"strings"

	"k8s.io/minikube/pkg/minikube/proxy"
)

// proxyPasswords returns the passwords in this process's proxy variables, since minikube logs and stores those. Each
// comes with the ":" and the "@" around it.
func proxyPasswords() []string {
	var passwords []string
	for _, name := range append([]string{"ALL_PROXY", "all_proxy"}, proxy.EnvVars...) {
		if password := passwordIn(os.Getenv(name)); password != "" {
			passwords = append(passwords, ":"+password+"@")
		}
	}
	return passwords
}

// passwordIn returns the password in an address of the form [scheme://]user:password@host as it is written, or "".
func passwordIn(address string) string {
	login, _, hasLogin := strings.CutLast(address, "@")
	if !hasLogin {
		return ""
	}
	if _, afterScheme, _ := strings.Cut(login, "://"); afterScheme != "" {
		login = afterScheme
	}
	_, password, _ := strings.Cut(login, ":")
	return password
}
