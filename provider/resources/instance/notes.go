package instance

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Notes lets a resource type remember something of each of its resources from one call to the next, within a run.
// Pulumi tells a Create nothing of the resource that it replaces, for example, so Diff leaves a note. The zero value is
// ready for use, and is safe for concurrent calls.
type Notes[Note any] struct {
	mutex sync.Mutex
	byURN map[resource.URN]Note
}

// Of returns the note about a resource, which is the zero value until the first Update.
func (n *Notes[Note]) Of(urn resource.URN) Note {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.byURN[urn]
}

// Update changes the note about a resource.
func (n *Notes[Note]) Update(urn resource.URN, change func(*Note)) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.byURN == nil {
		n.byURN = map[resource.URN]Note{}
	}

	note := n.byURN[urn]
	change(&note)
	n.byURN[urn] = note
}
