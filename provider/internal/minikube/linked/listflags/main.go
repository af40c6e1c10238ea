// Command listflags prints each flag of `minikube start` with its type and default, and the defaults that are no flag's.
// It uses nothing else of ours, so that it builds with a release for which the rest does not yet.
package main

import (
	"fmt"
	"log"

	"github.com/spf13/pflag"
	"k8s.io/minikube/cmd/minikube/cmd"
	"k8s.io/minikube/pkg/minikube/constants"
)

func main() {
	start, _, err := cmd.RootCmd.Find([]string{"start"})
	if err != nil {
		log.Fatal(err)
	}
	start.Flags().VisitAll(func(flag *pflag.Flag) { fmt.Printf("--%s\t%s %q\n", flag.Name, flag.Value.Type(), flag.DefValue) })
	fmt.Printf("Kubernetes\t%s\nKubernetes, newest\t%s\nKubernetes, oldest\t%s\n",
		constants.DefaultKubernetesVersion, constants.NewestKubernetesVersion, constants.OldestKubernetesVersion)
}
