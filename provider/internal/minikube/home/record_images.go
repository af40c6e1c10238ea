package home

// ImageRecord is one resource's use of an image on a cluster's nodes.
type ImageRecord struct {
	// Owner is a digest of the resource.
	Owner string `json:"owner"`
	// Token tells a resource from its replacement, which has the same Owner.
	Token string `json:"token"`
	// Tags are the image's names on the nodes.
	Tags []string `json:"tags"`
	// ID, Name and Archive say where the image came from, so that a new node can get it too.
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	Archive string `json:"archive,omitempty"`
	// Content is the digest of the content that the source had. The ref is made from it, unless it is a restored one.
	Content string `json:"content,omitempty"`
	// FromNodes is set when the host did not have the image, and the nodes did.
	FromNodes bool `json:"fromNodes,omitempty"`
	// Secret is set when the image's names must stay out of other resources' messages too.
	Secret bool `json:"secret,omitempty"`
}

// RetiredImage is an image that deleted resources have left on a cluster's nodes.
type RetiredImage struct {
	// Ref is the name by which the image is found on a node.
	Ref string `json:"ref"`
	// Tags are the names to remove. No resource and no other retired image has any of them.
	Tags []string `json:"tags"`
	// ID, Name, Archive, FromNodes and Secret are copied from the image's ImageRecord.
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Archive   string `json:"archive,omitempty"`
	FromNodes bool   `json:"fromNodes,omitempty"`
	Secret    bool   `json:"secret,omitempty"`
}
