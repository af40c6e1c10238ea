package backup

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Credentials makes the input passphrase secret, whether or not the program does.
var Credentials = protocol.Credentials{
	Inputs: []string{"passphrase"},
	Mark:   func(inputs property.Map) property.Map { return protocol.MarkAsSecret(inputs, "passphrase") },
}

// Passphrase returns the passphrase for an input that has passed Check. It returns "" if that is unset or unknown.
func Passphrase(given *string) string {
	if given == nil {
		return ""
	}
	passphrase, _ := options.ParsePassphrase(*given)
	return passphrase
}

// OldPassphrase returns the passphrase in the call's old inputs, or "".
func OldPassphrase(call *protocol.Call) string {
	passphrase, _ := options.ParsePassphrase(call.OldText("passphrase"))
	return passphrase
}

// ValidatePassphrase adds what is wrong with the input passphrase to problems.
func ValidatePassphrase(given *string, problems *protocol.Problems) {
	if given == nil {
		return
	}
	passphrase, err := options.ParsePassphrase(*given)
	if err != nil {
		problems.Add("passphrase", err)
		return
	}

	// A CI system gives an empty text for a secret that is not set. That must not lead to a file with no encryption.
	if passphrase == "" {
		problems.Addf("passphrase", "is empty; give one, or leave it out for a file that is not encrypted")
	}
}
