package simulation

import (
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

var (
	someDigest = "@" + imageID("a manifest")
	digestName = "docker.io/library/app" + someDigest
)

func TestTheHostPullsOnlyWhatItLacksAndNeverInAPreview(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.hostImage = ""
		s.others[imageKind] = inputs{"name": "app:dev", "pull": true}
		_, err := s.up(nil)
		require.ErrorContains(t, err, "can't pull app:dev")
		require.Nil(t, s.inState(imageKind))

		s.registryImage = imageID("published")
		_, err = s.preview()
		require.NoError(t, err)
		require.Empty(t, s.hostImage)
		s.upTo(nil)
		require.Equal(t, imageID("published"), s.hostImage)
		require.Contains(t, s.said.String(), "Pulling app:dev: 0123456789ab: Pull complete")

		s.registryImage = imageID("published later")
		require.Equal(t, preview{}, s.upTo(nil))

		// A new node needs the host's copy again.
		s.hostImage = ""
		s.upTo(inputs{"nodes": 2.0})
		require.Equal(t, imageID("published later"), s.hostImage)
	})
}

func TestAPinnedImageGetsAndLosesEveryName(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[imageKind] = inputs{"name": "app:dev" + someDigest}
		s.upTo(nil)
		s.upTo(inputs{"nodes": 2.0})
		ref := s.inState(imageKind).output("ref")
		s.requireImages(ref, ownName, digestName)

		removePod := s.runPod("app:any" + someDigest)
		delete(s.others, imageKind)
		s.upTo(nil)
		s.requireImages(ref, ownName, digestName)
		removePod()
		s.upTo(nil)
		s.requireImages()
	})
}

func TestARuntimeThatCannotNameADigestSaysSo(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[imageKind] = inputs{"name": "app:dev" + someDigest}
		s.upTo(inputs{"containerRuntime": "docker"})
		s.requireImages(s.inState(imageKind).output("ref"), ownName)
		require.Contains(t, s.said.String(), "can't give a loaded image a digest")
		require.Equal(t, preview{}, s.upTo(nil))
	})
}

func TestAPushGivesTheNodesItsDigestAndKeepsTheRef(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		ref := s.build("first")
		s.hostImageDigests = []string{"app" + someDigest, "elsewhere.test/app" + someDigest}
		require.Equal(t, preview{others: "update Image; "}, s.upTo(nil))
		s.requireImages(ref, ownName, digestName)
	})
}

func TestAStateWithoutTheRefsPartsGetsThemWithNoHostImageAndNoNode(t *testing.T) {
	for _, running := range []bool{true, false} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			ref := s.build("first")
			s.upTo(inputs{"running": running})
			old := s.inState(imageKind)
			old.outputs = old.outputs.Delete("repository", "tag")
			s.hostImage = ""

			shown, err := s.up(nil)
			require.NoError(t, err)
			require.Equal(t, preview{others: "update Image; "}, shown)
			require.Empty(t, s.changes)
			now := s.inState(imageKind)
			require.Equal(t, ref, now.output("repository")+":"+now.output("tag"))
		})
	}
}

func TestAnImageThatOnlyTheNodesHaveIsTakenFromThem(t *testing.T) {
	const restoredRef = "minikube.invalid/app:0123456789abcdef"
	for _, name := range []string{"app:dev", imageID("saved")[:19]} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.upTo(nil)
			s.hostImage = ""
			s.others[imageKind] = inputs{"name": name}
			s.volumes["ours"].images = map[string]string{ownName: imageID("saved")}
			_, err := s.up(nil)
			require.ErrorContains(t, err, "the host's Docker has no", "no Image has loaded it")

			want := restoredRef
			if name != "app:dev" {
				want = "minikube.invalid/image:0123456789abcdef"
			}
			s.volumes["ours"].images[want] = imageID("saved")
			_, err = s.up(nil)
			require.NoError(t, err)
			require.Equal(t, want, s.inState(imageKind).output("ref"))
			shown, err := s.preview()
			require.NoError(t, err)
			require.Equal(t, preview{}, shown)
		})
	}
}

func TestTheSameImageKeepsARestoredRefThatWasMadeAnotherWay(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		const restoredRef = "minikube.invalid/app:0123456789abcdef"
		s.upTo(nil)
		s.volumes["ours"].images = map[string]string{ownName: imageID("first"), restoredRef: imageID("first")}
		require.Equal(t, restoredRef, s.build("first"))
		require.Equal(t, preview{}, s.upTo(nil))

		next := s.build("second")
		s.requireImages(next, ownName)
	})
}

func TestARestoredRefOutlastsABuildThatChangesOnlyTheImagesID(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		const restoredRef = "minikube.invalid/app:0123456789abcdef"
		s.inContainerd = true
		s.upTo(nil)
		s.volumes["ours"].images = map[string]string{ownName: imageID("first"), restoredRef: imageID("first")}
		require.Equal(t, restoredRef, s.build("first"))

		s.hostImage = imageID("the same content, built again")
		shown, err := s.preview()
		require.NoError(t, err)
		require.Equal(t, preview{}, shown)
	})
}

func TestAnImageForAnotherCPUNeedsAnEmulator(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.hostImageCPU = "s390x"
		s.others[imageKind] = inputs{"name": "app:dev"}
		_, err := s.preview()
		require.ErrorContains(t, err, "is for s390x, but the container engine is amd64")

		s.hasEmulators = true
		s.upTo(nil)

		s.hasEmulators = false
		s.hostImage = imageID("second")
		_, err = s.preview()
		require.ErrorContains(t, err, "is for s390x, but the node ours is amd64")
	})
}

func TestANewVirtualMachineIsAskedAboutItsCPUOnceItRuns(t *testing.T) {
	withStack(t, otherDriver, func(t *testing.T, s *stack) {
		s.hostImageCPU = "s390x"
		s.others[imageKind] = inputs{"name": "app:dev"}
		_, err := s.up(nil)
		require.Contains(t, s.said.String(), "refuses it unless the new nodes can run it")
		require.ErrorContains(t, err, "is for s390x, but the node ours is amd64")
		require.Nil(t, s.inState(imageKind))
	})
}

func TestOnlyPodsThatThePullPolicyStopsAreNamed(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		ref := s.build("first")
		for _, c := range []struct{ pod, image, policy, reason string }{
			{"by-ref", ref, "Always", "ImagePullBackOff"},
			{"by-name", "app:dev", "Always", "ErrImagePull"},
			{"pulling", "app:dev", "Always", "ContainerCreating"},
			{"other-image", "other:dev", "Always", "ErrImagePull"},
			{"other-policy", ref, "IfNotPresent", "ErrImagePull"},
		} {
			pod := &corev1.Pod{Namespace: "shop", Name: c.pod}
			pod.Spec.InitContainers = []corev1.Container{{Image: c.image, ImagePullPolicy: corev1.PullPolicy(c.policy)}}
			waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: c.reason}}
			pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{State: waiting}}
			require.NoError(t, s.controlPlane("ours").etcd.Add(pod))
		}
		_, err := s.preview()
		require.NoError(t, err)
		require.Contains(t, s.said.String(), "this image: shop/by-name, shop/by-ref. Set imagePullPolicy")
	})
}

func TestAPullHidesASecretName(t *testing.T) {
	names := []string{"classified:dev", "hidden.test/team/classified:hidden-tag", "classified" + someDigest}
	for _, name := range names {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.hostImage = ""
			s.others[imageKind] = inputs{"name": property.New(name).WithSecret(true), "pull": true}
			_, err := s.up(nil)
			require.ErrorContains(t, err, "pull access denied for")
			require.NotRegexp(t, "classified|hidden", err.Error())

			s.registryImage = imageID("published")
			s.upTo(nil)
			require.Contains(t, s.said.String(), "Pulling from")
			require.NotRegexp(t, "classified|hidden|"+someDigest[1:], s.said.String())
			require.True(t, s.inState(imageKind).outputs.Get("repository").Secret())
		})
	}
}

func TestAnImageThatTheHostLoadedNeverStandsInForAMissingArchive(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		ref := s.build("first")
		mistyped := inputs{"name": "app:dev", "archive": filepath.Join(t.TempDir(), "v2.tar")}
		s.others[imageKind] = mistyped
		_, err := s.up(nil)
		require.ErrorContains(t, err, "v2.tar does not exist")

		// A new resource does not get the copy that a pod keeps on the node either.
		s.runPod(ref)
		delete(s.others, imageKind)
		s.upTo(nil)
		s.others[imageKind] = mistyped
		_, err = s.up(nil)
		require.ErrorContains(t, err, "v2.tar does not exist")
		require.NotContains(t, s.said.String(), "the nodes' copy")
	})
}

func TestARestoredImageServesANewResourceAndNoEdit(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		const restoredRef = "minikube.invalid/app:0123456789abcdef"
		s.upTo(nil)
		s.hostImage = ""
		s.volumes["ours"].images = map[string]string{ownName: imageID("saved"), restoredRef: imageID("saved")}
		s.runPod(restoredRef)
		unbuilt := inputs{"name": "app:dev", "archive": filepath.Join(t.TempDir(), "v1.tar")}
		s.others[imageKind] = unbuilt
		_, err := s.up(nil)
		require.NoError(t, err)

		s.others[imageKind] = inputs{"name": "app:dev", "archive": filepath.Join(t.TempDir(), "v2.tar")}
		_, err = s.up(nil)
		require.ErrorContains(t, err, "v2.tar does not exist")

		delete(s.others, imageKind)
		s.upTo(nil)
		s.others[imageKind] = unbuilt
		_, err = s.up(nil)
		require.NoError(t, err)
		require.Equal(t, restoredRef, s.inState(imageKind).output("ref"))
	})
}

func TestAPinnedImageLeavesItsTagToAnImageThatTheNodePulled(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.volumes["ours"].images = map[string]string{ownName: imageID("newer")}
		s.others[imageKind] = inputs{"name": "app:dev" + someDigest}
		s.upTo(nil)
		require.Equal(t, imageID("newer"), s.volumes["ours"].images[ownName])
		require.Equal(t, s.hostImage, s.volumes["ours"].images[digestName])

		delete(s.others, imageKind)
		s.upTo(nil)
		s.requireImages(ownName)
	})
}

func TestAPinnedImageMovesItsTagOnlyFromItsOwnEarlierImage(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[imageKind] = inputs{"name": "app:dev" + someDigest}
		s.upTo(nil)
		s.hostImage = imageID("second")
		s.others[imageKind] = inputs{"name": "app:dev@" + imageID("a second manifest")}
		s.upTo(nil)
		require.Equal(t, imageID("second"), s.volumes["ours"].images[ownName])

		// A pool's node that is started beside a running cluster gets the recorded images again.
		s.pool = batchPool(1)
		s.upTo(nil)
		s.volumes["ours-m02"].images[ownName] = imageID("newer")
		s.halt("ours-m02")
		s.upTo(nil)
		require.Equal(t, imageID("newer"), s.volumes["ours-m02"].images[ownName])
	})
}

func TestAnEditedNameReachesTheNodesInEverySpelling(t *testing.T) {
	for _, before := range []string{"app" + someDigest, "app:dev"} {
		withStack(t, containerDriver, func(t *testing.T, s *stack) {
			s.inContainerd = true
			s.others[imageKind] = inputs{"name": before}
			s.upTo(nil)
			ref := s.inState(imageKind).output("ref")

			s.hostImage = imageID("the same content, built again")
			s.others[imageKind] = inputs{"name": "app:dev" + someDigest}
			require.Equal(t, preview{others: "update Image; "}, s.upTo(nil))
			s.requireImages(ref, ownName, digestName)
		})
	}
}
