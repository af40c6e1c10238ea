package claims

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxClaims is the most that one list may name.
const MaxClaims = 100

// Names returns the claims of a user's list as NAMESPACE/NAME, sorted and each once. An error reads as the rest of a
// sentence that begins with the list's name.
func Names(given []string) ([]string, error) {
	if len(given) > MaxClaims {
		return nil, fmt.Errorf("has %d entries; the limit is %d", len(given), MaxClaims)
	}

	var names []string
	for _, text := range given {
		name, err := qualifiedName(text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// qualifiedName returns one entry as NAMESPACE/NAME, in lower case and without spaces.
func qualifiedName(text string) (string, error) {
	qualified := strings.ToLower(text)
	if !strings.Contains(qualified, "/") {
		qualified = metav1.NamespaceDefault + "/" + qualified
	}
	namespace, name, _ := strings.Cut(qualified, "/")
	namespace = strings.TrimSpace(namespace)
	name = strings.TrimSpace(name)

	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", fmt.Errorf(`%.300q must be a claim's NAMESPACE/NAME, such as "shop/data-db-0", `+
			"or its NAME in the namespace default", text)
	}
	return namespace + "/" + name, nil
}
