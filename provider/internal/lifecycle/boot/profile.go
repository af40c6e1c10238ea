package boot

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// protectProfile calls runJob, which starts nodes, and then undoes what that job has spoilt in the profile. minikube
// records every addon as disabled when it starts a further node, and a pool's size passes through the profile.
//
// While the record has WorkerEditsProfile, loading the profile takes those values from our own copy. Saving it then
// writes them back, and clears that flag.
func protectProfile(ctx context.Context, h *operation.Handle, runJob func() error) error {
	if err := saveProfile(h); err != nil {
		return err
	}
	if err := h.Store.Update(func(r *home.Record) { r.WorkerEditsProfile = true }); err != nil {
		return err
	}

	if jobErr := runJob(); jobErr != nil {
		// The profile needs its repair after a failure too, but the job's error is the one to report.
		if err := h.Store.Reread(); err == nil {
			_ = saveProfileIfAny(h)
		}
		return jobErr
	}
	if err := h.Reload(ctx); err != nil {
		return err
	}
	return saveProfileIfAny(h)
}

func saveProfileIfAny(h *operation.Handle) error {
	if h.Cluster.Config == nil {
		return nil
	}
	return saveProfile(h)
}

// saveProfile writes minikube's settings as they were loaded, both to its file and to our copy.
func saveProfile(h *operation.Handle) error {
	return h.Store.Configure(func(*home.Config) error { return nil })
}
