package simulation

import (
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const ownName = "docker.io/library/app:dev"

// build gives the host's image new content, deploys it, and returns its ref.
func (s *stack) build(content string) string {
	s.t.Helper()
	s.hostImage = imageID(content)
	s.others[imageKind] = inputs{"name": "app:dev"}
	s.upTo(nil)
	return s.inState(imageKind).output("ref")
}

// runPod returns what deletes the pod again.
func (s *stack) runPod(image string) (remove func()) {
	pod := &corev1.Pod{
		Namespace: metav1.NamespaceDefault, Name: "user",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}},
	}
	etcd := s.controlPlane("ours").etcd
	require.NoError(s.t, etcd.Add(pod))
	return func() { require.NoError(s.t, etcd.Delete(podsResource, pod.Namespace, pod.Name)) }
}

func (s *stack) requireImages(tags ...string) {
	s.t.Helper()
	for _, machine := range s.machines() {
		require.ElementsMatch(s.t, tags, slices.Collect(maps.Keys(s.volumes[machine].images)), machine)
	}
}

func TestAnImageStaysWhileAPodNamesIt(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.inputs["nodes"] = 2.0
		first := s.build("first")
		removePod := s.runPod(first)
		second := s.build("second")
		s.requireImages(first, second, ownName)
		third := s.build("third")
		s.requireImages(first, third, ownName)

		removePod()
		require.Equal(t, preview{cluster: update}, s.upTo(nil))
		s.requireImages(third, ownName)
	})
}

func TestAnImagesOwnNameHoldsOnlyItsLatestBuild(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.build("first")
		removePod := s.runPod("app:dev")
		second := s.build("second")
		s.requireImages(second, ownName)

		delete(s.others, imageKind)
		s.upTo(nil)
		s.upTo(inputs{"nodes": 2.0})
		s.requireImages(second, ownName)

		// The name moves after the cluster's turn in this up, so the old build goes with the next.
		s.hostImage, s.others[imageKind] = imageID("third"), inputs{"name": "app:dev"}
		_, err := s.up(nil)
		require.NoError(t, err)
		s.upTo(nil)
		s.requireImages(s.inState(imageKind).output("ref"), ownName)

		removePod()
		delete(s.others, imageKind)
		s.upTo(nil)
		s.requireImages()
	})
}

func TestARetiredImageThatIsDeclaredAgainStays(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		first := s.build("first")
		removePod := s.runPod(first)
		s.build("second")
		s.build("first")
		removePod()
		require.Equal(t, preview{}, s.upTo(nil))
		s.requireImages(first, ownName)
	})
}

func TestAnImageThatIsDeletedFromAStoppedClusterWaitsForItsStart(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		ref := s.build("first")
		removePod := s.runPod(ref)
		delete(s.others, imageKind)
		s.upTo(inputs{"running": false})
		s.upTo(inputs{"running": true})
		s.requireImages(ref, ownName)

		s.upTo(inputs{"running": false})
		removePod()
		s.upTo(inputs{"running": true})
		s.requireImages()
	})
}

func TestNoFaultInADeleteLosesAnImageOrLeavesIt(t *testing.T) {
	for _, prefix := range []string{"api version", "api list deployments", "api list controllerrevisions", "untag"} {
		for _, kill := range []bool{false, true} {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				ref := s.build("first")
				removePod := func() {}
				if prefix != "untag" {
					removePod = s.runPod(ref)
				}
				delete(s.others, imageKind)
				_ = s.run(&fault{nth: 1, prefix: prefix, kill: kill}, s.deleteOne(imageKind))
				require.NotEmpty(t, s.struck, prefix)
				s.requireImages(ref, ownName)

				removePod()
				s.upTo(nil)
				s.requireImages()
			})
		}
	}
}

func TestAnImageThatCannotBeRemovedFailsNoUpdate(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		removePod := s.runPod(s.build("first"))
		delete(s.others, imageKind)
		s.upTo(nil)
		removePod()
		_, err := s.up(&fault{nth: 1, prefix: "untag"})
		require.NoError(t, err)
		require.Contains(t, s.said.String(), "An old image stays on the nodes")
		s.upTo(nil)
		s.requireImages()
	})
}

func TestTheClustersMessagesHideAnImagesSecretName(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[imageKind] = inputs{"name": property.New("classified:dev").WithSecret(true)}
		s.upTo(nil)
		s.upTo(inputs{"nodes": 2.0})
		removePod := s.runPod("classified:dev")
		delete(s.others, imageKind)
		s.upTo(nil)
		removePod()
		_, err := s.up(&fault{nth: 2, prefix: "untag"})
		require.NoError(t, err)
		require.Contains(t, s.said.String(), "only loses its name")
		require.NotContains(t, s.said.String(), "classified")
	})
}
