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

// Names returns a list of claims as sorted, distinct NAMESPACE/NAME.
func Names(given []string) (names []string, err error) {
	if len(given) > MaxClaims {
		return nil, fmt.Errorf("has %d entries; the limit is %d", len(given), MaxClaims)
	}
	for _, text := range given {
		namespace, name, qualified := strings.Cut(strings.ToLower(text), "/")
		if !qualified {
			namespace, name = metav1.NamespaceDefault, namespace
		}
		namespace, name = strings.TrimSpace(namespace), strings.TrimSpace(name)
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf(`%.300q must be a claim's NAMESPACE/NAME, such as "shop/data-db-0", or its NAME in the namespace default`, text)
		}
		names = append(names, namespace+"/"+name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
