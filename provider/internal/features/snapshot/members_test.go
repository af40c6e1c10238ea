package snapshot

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhereAFileHasItsClaims(t *testing.T) {
	listed := Manifest{Format: ClaimsFormat, Claims: map[string]string{"a/b": "a/b", "a/c": "a/c"}}
	partly := Manifest{Format: ClusterFormat, Claims: map[string]string{"a/b": "var/b", "a/c": ""}}
	for _, c := range []struct {
		Manifest
		names []string
		want  string
	}{
		{listed, nil, "map[a/b:a/b a/c:a/c] <nil>"},
		{listed, []string{"a/c"}, "map[a/c:a/c] <nil>"},
		{listed, []string{"a/d"}, "no data of a/d"},
		{partly, nil, "a/c can't be taken out"},
		// The first release listed no claims in a manifest.
		{Manifest{Format: ClusterFormat}, []string{"a/b"}, "map[a/b:var/hostpath-provisioner/a/b] <nil>"},
		{Manifest{Format: ClusterFormat}, nil, "lists none"},
		{Manifest{Format: ClaimsFormat, Claims: map[string]string{"a/b": "../etc"}}, nil, "outside its archive"},
		{Manifest{Format: ClaimsFormat, Claims: map[string]string{"a/b": "/etc"}}, nil, "outside its archive"},
		{Manifest{Format: ClaimsFormat, Claims: map[string]string{"../b": "b"}}, nil, "the file's own list"},
	} {
		require.Contains(t, fmt.Sprintln(c.Members(c.names)), c.want)
	}
	require.ErrorContains(t, listed.CheckContents(nil), "only claims")
	require.ErrorContains(t, listed.CheckContents([]string{"a/d"}), "other claims")
	require.NoError(t, listed.CheckContents([]string{"a/b"}))
}
