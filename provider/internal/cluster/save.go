package cluster

import (
	"cmp"
	"context"
)

// saveRecord writes the record, adopting a cluster that has none.
func (c *Cluster) saveRecord() error {
	if c.Record.Format == 0 {
		c.Record.ID, c.Record.Built, c.Record.Tracked = c.ID, true, true
	}
	err := c.SaveRecord()
	c.touched = c.touched || err == nil
	return err
}

// saveProfile writes minikube's file, our copy of it, and the record.
func (c *Cluster) saveProfile() error {
	if err := c.SaveConfig(); err != nil {
		return err
	}
	c.Record.Borrowed = false
	return c.saveRecord()
}

// lendProfile runs a job that starts nodes. minikube records every addon as disabled when it
// starts a further node, and a pool's size passes through the profile; LoadConfig undoes both.
func (c *Cluster) lendProfile(ctx context.Context, run step) error {
	if err := c.saveProfile(); err != nil {
		return err
	}
	c.Record.Borrowed = true
	if err := c.saveRecord(); err != nil {
		return err
	}
	failure := run(ctx)
	var err error
	if failure == nil {
		err = c.reload(ctx)
	} else {
		err = c.LoadConfig()
	}
	if err == nil && c.Config != nil {
		err = c.saveProfile()
	}
	return cmp.Or(failure, err)
}
