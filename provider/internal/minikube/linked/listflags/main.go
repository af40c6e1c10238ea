// Command listflags prints each flag of `minikube start` with its type and default, and then minikube's Kubernetes
// versions. It imports none of our packages, so it builds with a minikube release that they don't support yet.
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
	start.Flags().VisitAll(func(flag *pflag.Flag) {
		fmt.Printf("--%s\t%s %q\n", flag.Name, flag.Value.Type(), flag.DefValue)
	})
	fmt.Printf("Kubernetes\t%s\n", constants.DefaultKubernetesVersion)
	fmt.Printf("Kubernetes, newest\t%s\n", constants.NewestKubernetesVersion)
	fmt.Printf("Kubernetes, oldest\t%s\n", constants.OldestKubernetesVersion)
}
