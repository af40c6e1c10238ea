package image

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

func TestAnySpellingOfANameHoldsARetiredImage(t *testing.T) {
	const ref = "minikube.invalid/app:0123"
	retired := []home.RetiredImage{{Ref: ref, Tags: []string{ref, "docker.io/library/app:latest"}, ID: "sha256:0123"}}
	for name, holds := range map[string]bool{
		ref: true, "app": true, "app:latest": true, "library/app": true, "docker.io/app": true,
		"app:latest@" + zeroDigest: true,
		"app:dev":                  false, "example.test/app": false, "": false, "NOT A NAME": false,
	} {
		left := withoutUsed(retired, kube.ImageUse{Names: map[string]bool{name: true}})
		require.Equal(t, holds, len(left) == 0, name)
	}
	require.Empty(t, withoutUsed(retired, kube.ImageUse{Running: []string{"docker://sha256:0123"}}))
	require.NotEmpty(t, withoutUsed(retired, kube.ImageUse{Running: []string{"docker://sha256:4567"}}))
}

var zeroDigest = fmt.Sprintf("sha256:%064d", 0)

func TestEveryTagThatWasLoadedIsInUseOrRetiredOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var record home.Record
		var loaded []string
		for turn := range 20 {
			if len(record.Images) > 0 && random.IntN(2) == 0 {
				retire(&record, record.Images[random.IntN(len(record.Images))].Token)
			} else {
				tags := []string{fmt.Sprint("ref", random.IntN(3)), fmt.Sprint("name", random.IntN(3))}
				record.Images = append(record.Images, home.ImageRecord{Token: fmt.Sprint(turn), Tags: tags})
				reinstate(&record, tags)
				loaded = set.Union(loaded, tags)
			}
			var accounted []string
			for _, use := range record.Images {
				accounted = set.Union(accounted, use.Tags)
			}
			for _, old := range record.RetiredImages {
				accounted = slices.Concat(accounted, old.Tags)
			}
			require.ElementsMatch(t, loaded, accounted, "seed %d", seed)
		}
	}
}
