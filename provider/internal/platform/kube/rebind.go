package kube

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/minikube/pkg/minikube/constants"
)

// Rebinding adapts the objects of a restored snapshot to the new cluster, whose node has another name, another address
// and other keys than the saved one. The caller repeats Run until it succeeds, because an admission webhook may fail a
// change until the webhook's own pod has moved to the new node.
type Rebinding struct {
	// From is the name of the saved node, and To is that of the new one.
	From, To string
	// Address is the new node's address, and HostAddress is where that node reaches its host.
	Address, HostAddress string
	// CACertificate is the new cluster's CA certificate, in PEM.
	CACertificate string
	// GiveUp, if set, is called for each bare pod that Kubernetes refuses to create again. Run then skips that pod.
	GiveUp func(pod string, refusal error)
	// Ready counts the pods that were ready when the snapshot was saved. The first Run that reaches the API server
	// sets it.
	Ready Workloads

	// savedPods are the pods to delete.
	savedPods []corev1.Pod
	// barePods are the saved pods with no controller that are yet to be created again.
	barePods []corev1.Pod
	// volumesToMove are the PersistentVolumes that are yet to be created again for the new node, by name.
	volumesToMove map[string]*corev1.PersistentVolume
	// savedLabels are the labels of the saved node.
	savedLabels map[string]string
	// done has the indexes of the phases of Run that have succeeded.
	done map[int]bool
}

// Run runs the phases that have not succeeded yet. Call NarrowAdmission first.
func (r *Rebinding) Run(ctx context.Context, c *Client) error {
	if r.Ready == nil {
		if err := r.readSavedObjects(ctx, c); err != nil {
			return err
		}
	}

	phases := []func(context.Context, *Client) error{
		r.deleteSavedNode,
		r.updateRootCA,
		r.updateClusterInfo,
		r.updateHostRecord,
		r.renewCredentials,
		r.moveVolumes,
		r.deleteSavedPods,
		r.labelNode,
		r.recreateBarePods,
		r.checkServerAddress,
	}
	var failures []error
	for i, phase := range phases {
		if r.done[i] {
			continue
		}
		err := phase(ctx, c)
		if err == nil {
			r.done[i] = true
			continue
		}

		// A failure normally ends the run, because new pods read what the earlier phases set only when they start. But
		// an internal error can come from a webhook, which answers only once the later phases have restarted its pod.
		if !apierrors.IsInternalError(err) {
			return err
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// readSavedObjects remembers the saved node's labels and pods, before the phases delete them.
func (r *Rebinding) readSavedObjects(ctx context.Context, c *Client) error {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + r.From})
	if err != nil {
		return err
	}
	node, err := c.CoreV1().Nodes().Get(ctx, r.From, metav1.GetOptions{})
	if err != nil {
		return err
	}

	r.Ready = ReadyAmong(pods.Items)
	r.savedLabels = node.Labels
	r.volumesToMove = map[string]*corev1.PersistentVolume{}
	r.done = map[int]bool{}

	for _, pod := range pods.Items {
		mirrorOrEnded := isMirror(&pod) || HasEnded(&pod)
		if mirrorOrEnded && r.From == r.To {
			continue // such a pod can stay on a node of the same name
		}
		r.savedPods = append(r.savedPods, pod)

		isBare := metav1.GetControllerOf(&pod) == nil
		if isBare && !mirrorOrEnded && pod.DeletionTimestamp == nil {
			r.barePods = append(r.barePods, pod)
		}
	}
	return nil
}

func (r *Rebinding) deleteSavedNode(ctx context.Context, c *Client) error {
	if r.From == r.To {
		return nil
	}
	return c.DeleteNode(ctx, r.From)
}

// holdsNodeName reports whether a label or a field with this key holds the name of its node. Besides Kubernetes' own
// keys, each CSI driver has one, such as topology.hostpath.csi/node.
func holdsNodeName(key string) bool {
	if key == corev1.LabelHostname || key == metav1.ObjectNameField {
		return true
	}
	hasPrefix := strings.Contains(key, "/")
	return hasPrefix && strings.Contains(strings.ToLower(path.Base(key)), "node")
}

// isSystemLabel reports whether minikube or Kubernetes sets a node's label.
func isSystemLabel(key string) bool {
	return strings.HasPrefix(key, "minikube.k8s.io/") ||
		strings.HasPrefix(key, "kubernetes.io/") ||
		strings.HasPrefix(key, "beta.kubernetes.io/")
}

// labelNode gives the new node the labels that users gave the saved one.
func (r *Rebinding) labelNode(ctx context.Context, c *Client) error {
	maps.DeleteFunc(r.savedLabels, func(key, value string) bool {
		namesSavedNode := value == r.From && holdsNodeName(key)
		return namesSavedNode || isSystemLabel(key)
	})
	patch := mergePatch("metadata", map[string]any{"labels": r.savedLabels})
	_, err := c.CoreV1().Nodes().Patch(ctx, r.To, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// setConfigMapKey sets one key in a ConfigMap.
func (c *Client) setConfigMapKey(ctx context.Context, configMap *corev1.ConfigMap, key, value string) error {
	configMaps := c.CoreV1().ConfigMaps(configMap.Namespace)
	patch := mergePatch("data", map[string]any{key: value})
	_, err := configMaps.Patch(ctx, configMap.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// updateRootCA puts the new CA into each namespace's kube-root-ca.crt. A controller would do that too, but it starts
// together with the controllers that create pods, so those pods could get the old CA.
func (r *Rebinding) updateRootCA(ctx context.Context, c *Client) error {
	namedRootCA := metav1.ListOptions{FieldSelector: "metadata.name=kube-root-ca.crt"}
	configMaps, err := c.CoreV1().ConfigMaps("").List(ctx, namedRootCA)
	if err != nil {
		return err
	}

	for _, configMap := range configMaps.Items {
		if configMap.Data["ca.crt"] == r.CACertificate {
			continue
		}
		if err := c.setConfigMapKey(ctx, &configMap, "ca.crt", r.CACertificate); err != nil {
			return err
		}
	}
	return nil
}

var caDataField = regexp.MustCompile(`(certificate-authority-data: )\S+`)

// updateClusterInfo puts the new CA into the ConfigMap cluster-info, which a node reads when it joins.
func (r *Rebinding) updateClusterInfo(ctx context.Context, c *Client) error {
	info, err := c.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, "cluster-info", metav1.GetOptions{})
	if err != nil {
		return UnlessNotFound(err)
	}

	caData := base64.StdEncoding.EncodeToString([]byte(r.CACertificate))
	updated := caDataField.ReplaceAllString(info.Data["kubeconfig"], "${1}"+caData)
	return c.setConfigMapKey(ctx, info, "kubeconfig", updated)
}

var hostRecord = regexp.MustCompile(`(?m)^( *)\S+( +` + regexp.QuoteMeta(constants.HostAlias) + `)$`)

// updateHostRecord points CoreDNS's record for host.minikube.internal to the new address. minikube adds that record if
// it is missing, but never updates it.
func (r *Rebinding) updateHostRecord(ctx context.Context, c *Client) error {
	configMap, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return UnlessNotFound(err)
	}
	if r.HostAddress == "" {
		return nil
	}

	corefile := hostRecord.ReplaceAllString(configMap.Data["Corefile"], "${1}"+r.HostAddress+"${2}")
	return c.setConfigMapKey(ctx, configMap, "Corefile", corefile)
}

// renewCredentials removes the credentials that came from the saved cluster's keys. Kubernetes then signs the tokens in
// Secrets with the new key, and publishes only the new CAs. By itself, it would keep the old CAs beside the new.
func (r *Rebinding) renewCredentials(ctx context.Context, c *Client) error {
	core := c.CoreV1()
	tokens, err := core.Secrets("").List(ctx, secretsOfType(corev1.SecretTypeServiceAccountToken))
	if err != nil {
		return err
	}
	dropToken := mergePatch("data", map[string]any{corev1.ServiceAccountTokenKey: nil})
	for _, token := range tokens.Items {
		secrets := core.Secrets(token.Namespace)
		_, err := secrets.Patch(ctx, token.Name, types.MergePatchType, dropToken, metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}

	// The second deletion is tried even if the first fails.
	bootstrapTokens := secretsOfType(corev1.SecretTypeBootstrapToken)
	tokensErr := core.Secrets(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, bootstrapTokens)
	const clientCAs = "extension-apiserver-authentication"
	clientCAsErr := core.ConfigMaps(metav1.NamespaceSystem).Delete(ctx, clientCAs, metav1.DeleteOptions{})
	return errors.Join(tokensErr, UnlessNotFound(clientCAsErr))
}

func secretsOfType(secretType corev1.SecretType) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "type=" + string(secretType)}
}

// checkServerAddress fails until the new node is the only endpoint of the API server's Service.
func (r *Rebinding) checkServerAddress(ctx context.Context, c *Client) error {
	servers, err := c.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if len(servers.Endpoints) != 1 || !slices.Contains(servers.Endpoints[0].Addresses, r.Address) {
		return fmt.Errorf("the Service default/kubernetes does not yet have %s as its only endpoint", r.Address)
	}
	return nil
}
