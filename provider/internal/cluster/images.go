package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
)

func (c *Cluster) imageStores() image.Nodes {
	return image.Nodes{Machines: c.machines, Runtime: c.Config.KubernetesConfig.ContainerRuntime, Log: c.log}
}

// NodesLacking returns the running nodes that lack the image with that ref.
func (c *Cluster) NodesLacking(ctx context.Context, ref string) ([]string, error) {
	return c.imageStores().Lacking(ctx, c.machineNames(c.nodesIn(job.Running)), ref)
}

// LoadImage puts the image on every node that lacks it, and checks that it arrived.
func (m *Manager) LoadImage(ctx context.Context, ref Ref, content *image.Image, token string, request Request) (*Cluster, error) {
	return m.operate(ctx, "image", ref, request, func(c *Cluster) error {
		if err := inOrder(ctx, c.learnStates, local(c.RequirePresent)); err != nil {
			return err
		}
		if trouble := c.machineTrouble(c.Config.Nodes); trouble != "" {
			return fmt.Errorf("can't load the image, because %s. Set the cluster's running to true", trouble)
		}
		use := home.ImageRecord{Owner: home.Digest(request.Owner), Token: token, Tags: content.Tags, ID: content.ID}
		use.Name, use.Archive = content.Source().Name, content.Source().Archive
		c.Record.Images = append(slices.DeleteFunc(c.Record.Images, func(other home.ImageRecord) bool {
			return other.Token == token || other.Owner == use.Owner && slices.Equal(other.Tags, use.Tags)
		}), use)
		if err := c.saveRecord(); err != nil {
			return err
		}
		return c.imageStores().Load(ctx, content, c.machineNames(c.Config.Nodes))
	})
}

// loadImagesOn gives a new node the cluster's images. One that the host no longer has is left to its own resource.
func (c *Cluster) loadImagesOn(ctx context.Context, machine string) error {
	for _, use := range c.Record.Images {
		content, err := image.Recall(ctx, image.Source{Name: use.Name, Archive: use.Archive}, use.ID, use.Tags)
		if err != nil {
			c.log.Notef("the node %s does not get the image %s yet: %v", machine, use.Tags[0], err)
		} else if err := c.imageStores().Load(ctx, content, []string{machine}); err != nil {
			return err
		}
	}
	return nil
}

// UnloadImage ends one resource's use of an image, and takes the tags that no other resource uses
// off the running nodes. A cluster that is gone has nothing to remove.
func (m *Manager) UnloadImage(ctx context.Context, ref Ref, token string, request Request) error {
	_, err := m.operate(ctx, "image-delete", ref, request, func(c *Cluster) error {
		i := slices.IndexFunc(c.Record.Images, func(use home.ImageRecord) bool { return use.Token == token })
		if err := c.learnStates(ctx); err != nil || i < 0 || c.Presence != Present {
			return err
		}
		use := c.Record.Images[i]
		c.Record.Images = slices.Delete(c.Record.Images, i, i+1)
		unused := slices.DeleteFunc(slices.Clone(use.Tags), func(tag string) bool {
			return slices.ContainsFunc(c.Record.Images, func(other home.ImageRecord) bool { return slices.Contains(other.Tags, tag) })
		})
		for _, n := range c.nodesIn(job.Running) {
			if err := c.imageStores().Untag(ctx, c.Machine(n), use.Tags[0], unused); err != nil {
				return err
			}
		}
		return c.saveRecord()
	})
	return err
}
