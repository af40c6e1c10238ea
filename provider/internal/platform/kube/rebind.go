package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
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

// Rebinding fits another cluster's objects to the node that now has them. Run is repeated until it
// succeeds: an admission webhook may refuse a change until its own pod has moved.
type Rebinding struct {
	// From and To name the saved node and the new one.
	From, To string
	// Address is the new node's, and HostAddress is where it reaches its host.
	Address, HostAddress string
	// CACertificate is the new cluster's certificate authority, in PEM.
	CACertificate string
	// GiveUp, if not nil, takes each pod with no controller that Kubernetes refuses to make again.
	GiveUp func(pod string, refusal error)
	// Ready is set by the first run that reaches the API server.
	Ready Workloads

	// pods are the saved ones to remove. bare and volumes are yet to be made again.
	pods, bare []corev1.Pod
	volumes    map[string]*corev1.PersistentVolume
	labels     map[string]string
	// done holds the places of the parts that have succeeded.
	done map[int]bool
}

// Run does what is left to do. NarrowAdmission must come first.
func (r *Rebinding) Run(ctx context.Context, c *Client) error {
	if r.Ready == nil {
		if err := r.survey(ctx, c); err != nil {
			return err
		}
	}
	var failures []error
	for i, part := range []func(context.Context, *Client) error{
		r.forgetNode, r.publishAuthority, r.tellJoiners, r.pointToHost, r.renewCredentials, r.moveVolumes, r.removePods, r.labelNode, r.remakePods, r.checkServerAddress,
	} {
		if r.done[i] {
			continue
		}
		err := part(ctx, c)
		// Pods take what the earlier parts set when they start. But a webhook answers only once its pod has.
		if err != nil && !apierrors.IsInternalError(err) {
			return err
		}
		r.done[i], failures = err == nil, append(failures, err)
	}
	return errors.Join(failures...)
}

func (r *Rebinding) survey(ctx context.Context, c *Client) error {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + r.From})
	if err != nil {
		return err
	}
	node, err := c.CoreV1().Nodes().Get(ctx, r.From, metav1.GetOptions{})
	if err != nil {
		return err
	}
	r.labels, r.done, r.volumes, r.Ready = node.Labels, map[int]bool{}, map[string]*corev1.PersistentVolume{}, ReadyAmong(pods.Items)
	r.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return r.From == r.To && (isMirror(&pod) || HasEnded(&pod)) })
	r.bare = slices.DeleteFunc(slices.Clone(r.pods), func(pod corev1.Pod) bool {
		return metav1.GetControllerOf(&pod) != nil || isMirror(&pod) || HasEnded(&pod) || pod.DeletionTimestamp != nil
	})
	return nil
}

func (r *Rebinding) forgetNode(ctx context.Context, c *Client) error {
	if r.From == r.To {
		return nil
	}
	return c.DeleteNode(ctx, r.From)
}

// namesNode reports whether a label holds its node's name. A CSI driver sets its own.
func namesNode(key string) bool {
	return key == corev1.LabelHostname || key == metav1.ObjectNameField || strings.Contains(key, "/") && strings.Contains(strings.ToLower(path.Base(key)), "node")
}

// labelNode gives the new node the labels that users gave the saved one.
func (r *Rebinding) labelNode(ctx context.Context, c *Client) error {
	maps.DeleteFunc(r.labels, func(key, value string) bool {
		return value == r.From && namesNode(key) ||
			strings.HasPrefix(key, "minikube.k8s.io/") || strings.HasPrefix(key, "kubernetes.io/") || strings.HasPrefix(key, "beta.kubernetes.io/")
	})
	_, err := c.CoreV1().Nodes().Patch(ctx, r.To, types.MergePatchType, mergePatch("metadata", map[string]any{"labels": r.labels}), metav1.PatchOptions{})
	return err
}

func mergePatch(field string, value map[string]any) []byte {
	patch, _ := json.Marshal(map[string]any{field: value}) // it holds only texts
	return patch
}

// publishAuthority comes ahead of the controller that would, and that starts together with those that make pods.
func (r *Rebinding) publishAuthority(ctx context.Context, c *Client) error {
	published, err := c.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=kube-root-ca.crt"})
	for i := 0; err == nil && i < len(published.Items); i++ {
		if one := &published.Items[i]; one.Data["ca.crt"] != r.CACertificate {
			_, err = c.CoreV1().ConfigMaps(one.Namespace).Patch(ctx, one.Name, types.MergePatchType,
				mergePatch("data", map[string]any{"ca.crt": r.CACertificate}), metav1.PatchOptions{})
		}
	}
	return err
}

var authorityField = regexp.MustCompile(`(certificate-authority-data: )\S+`)

// tellJoiners puts the authority where a further node looks for it.
func (r *Rebinding) tellJoiners(ctx context.Context, c *Client) error {
	public := c.CoreV1().ConfigMaps(metav1.NamespacePublic)
	info, err := public.Get(ctx, "cluster-info", metav1.GetOptions{})
	if err != nil {
		return UnlessNotFound(err)
	}
	told := authorityField.ReplaceAllString(info.Data["kubeconfig"], "${1}"+base64.StdEncoding.EncodeToString([]byte(r.CACertificate)))
	_, err = public.Patch(ctx, info.Name, types.MergePatchType, mergePatch("data", map[string]any{"kubeconfig": told}), metav1.PatchOptions{})
	return err
}

var hostRecord = regexp.MustCompile(`(?m)^( *)\S+( +` + regexp.QuoteMeta(constants.HostAlias) + `)$`)

// pointToHost mends the record that minikube adds to CoreDNS only where there is none.
func (r *Rebinding) pointToHost(ctx context.Context, c *Client) error {
	settings := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	saved, err := settings.Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil || r.HostAddress == "" {
		return UnlessNotFound(err)
	}
	corefile := hostRecord.ReplaceAllString(saved.Data["Corefile"], "${1}"+r.HostAddress+"${2}")
	_, err = settings.Patch(ctx, saved.Name, types.MergePatchType, mergePatch("data", map[string]any{"Corefile": corefile}), metav1.PatchOptions{})
	return err
}

// renewCredentials has Kubernetes sign the tokens in Secrets with the new key, and forget the old
// authorities, which it would keep beside the new.
func (r *Rebinding) renewCredentials(ctx context.Context, c *Client) error {
	tokens, err := c.CoreV1().Secrets("").List(ctx, metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeServiceAccountToken)})
	for i := 0; err == nil && i < len(tokens.Items); i++ {
		_, err = c.CoreV1().Secrets(tokens.Items[i].Namespace).Patch(ctx, tokens.Items[i].Name, types.MergePatchType,
			mergePatch("data", map[string]any{corev1.ServiceAccountTokenKey: nil}), metav1.PatchOptions{})
	}
	if err != nil {
		return err
	}
	return errors.Join(
		c.CoreV1().Secrets(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)}),
		UnlessNotFound(c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, "extension-apiserver-authentication", metav1.DeleteOptions{})),
	)
}

// checkServerAddress fails while the API's Service also leads to the saved node.
func (r *Rebinding) checkServerAddress(ctx context.Context, c *Client) error {
	servers, err := c.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if len(servers.Endpoints) != 1 || !slices.Contains(servers.Endpoints[0].Addresses, r.Address) {
		return fmt.Errorf("the API's Service does not lead to %s alone", r.Address)
	}
	return nil
}
