package diversion

import (
	"context"
	"errors"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// A block is an admission webhook that has no server, so the API server refuses all that it selects: the creation of an
// EndpointSlice for the pods of one Service. A ValidatingAdmissionPolicy could do the same, but only since Kubernetes
// 1.30, and it takes a second to come into force.

const (
	namespaceAnnotation = "minikube.pulumi.com/namespace"
	serviceAnnotation   = "minikube.pulumi.com/service"
	// blockTimeout is how long the API server may take to notice that a block has come or gone.
	blockTimeout = 10 * time.Second
)

// webhookName is in the API server's refusal, and so in the Service's events.
func (d Diversion) webhookName() string { return d.Token + ".led-to-the-host.minikube.pulumi.com" }

func (d Diversion) podSliceLabels() map[string]string {
	return map[string]string{discoveryv1.LabelServiceName: d.Service, discoveryv1.LabelManagedBy: podSliceManager}
}

func (d Diversion) block() *admissionv1.ValidatingWebhookConfiguration {
	creatingSlices := admissionv1.RuleWithOperations{
		Operations:  []admissionv1.OperationType{admissionv1.Create},
		APIGroups:   []string{discoveryv1.GroupName},
		APIVersions: []string{"*"},
		Resources:   []string{"endpointslices"},
	}
	noServer := &admissionv1.ServiceReference{Namespace: d.Namespace, Name: d.name()}
	return &admissionv1.ValidatingWebhookConfiguration{
		Name:        d.name(),
		Labels:      d.labels(),
		Annotations: map[string]string{namespaceAnnotation: d.Namespace, serviceAnnotation: d.Service},
		Webhooks: []admissionv1.ValidatingWebhook{
			{
				Name:  d.webhookName(),
				Rules: []admissionv1.RuleWithOperations{creatingSlices},
				NamespaceSelector: metav1.SetAsLabelSelector(
					map[string]string{corev1.LabelMetadataName: d.Namespace},
				),
				ObjectSelector:          metav1.SetAsLabelSelector(d.podSliceLabels()),
				ClientConfig:            admissionv1.WebhookClientConfig{Service: noServer},
				FailurePolicy:           new(admissionv1.Fail),
				SideEffects:             new(admissionv1.SideEffectClassNone),
				TimeoutSeconds:          new(int32(1)),
				AdmissionReviewVersions: []string{"v1"},
			},
		},
	}
}

func fromBlock(block *admissionv1.ValidatingWebhookConfiguration) Diversion {
	return Diversion{
		Token:     block.Labels[TokenLabel],
		Owner:     block.Labels[OwnerLabel],
		Namespace: block.Annotations[namespaceAnnotation],
		Service:   block.Annotations[serviceAnnotation],
	}
}

func (d Diversion) hasBlock(ctx context.Context, api *kube.Client) (bool, error) {
	_, err := api.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, d.name(), metav1.GetOptions{})
	return err == nil, kube.UnlessNotFound(err)
}

// addBlock creates the block, and waits until it is in force.
func (d Diversion) addBlock(ctx context.Context, api *kube.Client) error {
	client := api.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := client.Create(ctx, d.block(), metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}

	// With several blocks for one Service, the refusal names any one of them. A name without a token is the suffix
	// that they all have.
	commonSuffix := Diversion{}.webhookName()
	return d.awaitAdmission(ctx, api, func(refusal string) bool { return strings.Contains(refusal, commonSuffix) })
}

// removeBlock deletes the block, and waits until it is out of force.
func (d Diversion) removeBlock(ctx context.Context, api *kube.Client) error {
	err := api.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(ctx, d.name(), metav1.DeleteOptions{})
	if err != nil {
		return kube.UnlessNotFound(err)
	}
	return d.awaitAdmission(ctx, api, func(refusal string) bool { return !strings.Contains(refusal, d.webhookName()) })
}

// awaitAdmission tries to create a slice of the pods in a dry run, until the API server's refusal is the expected one.
// That refusal is "" if the slice is admitted.
func (d Diversion) awaitAdmission(ctx context.Context, api *kube.Client, isExpected func(refusal string) bool) error {
	trial := &discoveryv1.EndpointSlice{
		Name:        d.name() + "-trial",
		Labels:      d.podSliceLabels(),
		AddressType: discoveryv1.AddressTypeIPv4,
	}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

	var lastErr error
	settled := func(ctx context.Context) (bool, error) {
		_, lastErr = api.DiscoveryV1().EndpointSlices(d.Namespace).Create(ctx, trial, dryRun)
		if lastErr == nil {
			return isExpected(""), nil
		}
		return isExpected(lastErr.Error()), nil
	}
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, blockTimeout, true, settled); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(errors.New("the API server has not applied a change to its admission webhooks"), lastErr)
}
