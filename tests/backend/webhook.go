package main

import (
	"encoding/json"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// serveWebhook is a policy engine. It refuses objects with the label "forbidden", and annotates the pods that it is
// asked to mutate.
func serveWebhook() error {
	routes := http.NewServeMux()
	routes.Handle("/validate", review(func(object metav1.PartialObjectMetadata, answer *admissionv1.AdmissionResponse) {
		if object.Labels["forbidden"] != "" {
			answer.Allowed = false
			answer.Result = &metav1.Status{Code: http.StatusForbidden, Message: "the policy forbids it"}
		}
	}))
	routes.Handle("/mutate", review(func(_ metav1.PartialObjectMetadata, answer *admissionv1.AdmissionResponse) {
		answer.PatchType = new(admissionv1.PatchTypeJSONPatch)
		answer.Patch = []byte(`[{"op": "add", "path": "/metadata/annotations", "value": {"mutated": "yes"}}]`)
	}))
	server := &http.Server{Addr: ":8443", Handler: routes, ReadHeaderTimeout: time.Minute}
	return server.ListenAndServeTLS("/tls/tls.crt", "/tls/tls.key")
}

func review(decide func(metav1.PartialObjectMetadata, *admissionv1.AdmissionResponse)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked admissionv1.AdmissionReview
		var object metav1.PartialObjectMetadata
		if json.NewDecoder(r.Body).Decode(&asked) != nil || json.Unmarshal(asked.Request.Object.Raw, &object) != nil {
			http.Error(w, "that is no review of an object", http.StatusBadRequest)
			return
		}
		answer := &admissionv1.AdmissionResponse{UID: asked.Request.UID, Allowed: true}
		decide(object, answer)
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: asked.TypeMeta, Response: answer})
	}
}
