package protocol

import (
	"context"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// These limits keep what a Check prints short, however large the inputs are.
const (
	maxProblems    = 20
	maxProblemText = 900
	maxShownValue  = 200
)

// ShowWarnings shows the warnings that a check of the inputs has found.
func ShowWarnings(ctx context.Context, warnings []options.Problem) {
	for _, warning := range CallOf(ctx).printableProblems(warnings) {
		Log(ctx).Warning(warning.Property + " " + warning.Reason)
	}
}

// printableFailures prepares the failures of a Check for Pulumi, whether a resource or infer found them.
func (s *server) printableFailures(call *Call, failures []p.CheckFailure) []p.CheckFailure {
	var problems []options.Problem
	for _, failure := range failures {
		problems = append(problems, options.Problem(failure))
	}

	var printable []p.CheckFailure
	for _, problem := range call.printableProblems(problems) {
		// Pulumi prints the value of the property that a failure names, even a secret one. To prevent that, the
		// property's name moves into the reason.
		if !s.mayPrintValue(call, problem.Property) {
			problem = options.Problem{Reason: problem.Property + ": " + problem.Reason}
		}
		printable = append(printable, p.CheckFailure(problem))
	}
	return printable
}

// mayPrintValue reports whether an input's value is short, and can't hold a secret.
func (s *server) mayPrintValue(call *Call, input string) bool {
	// A key or a password in the wrong place within one of these inputs has no secret mark.
	for _, resource := range s.resources {
		if slices.Contains(resource.Credentials.Inputs, input) {
			return false
		}
	}

	value := call.Inputs.Get(input)
	return !value.HasSecrets() && len(fmt.Sprint(Plain(value))) <= maxShownValue
}

// printableProblems returns the first problems, shortened and free of secrets.
func (c *Call) printableProblems(problems []options.Problem) []options.Problem {
	if len(problems) == 0 {
		return nil
	}

	redact := c.redactor()
	var printable []options.Problem
	for i, problem := range problems {
		name := shorten(problem.Property)
		if i == maxProblems {
			reason := fmt.Sprintf("has another problem; %d are not shown", len(problems)-i)
			return append(printable, options.Problem{Property: name, Reason: reason})
		}
		printable = append(printable, options.Problem{Property: name, Reason: shorten(redact(problem.Reason))})
	}
	return printable
}

// shorten cuts the middle out of a long text. It keeps the end, because a reason ends with the fix.
func shorten(text string) string {
	letters := []rune(text)
	if len(letters) <= maxProblemText {
		return text
	}
	head := letters[:maxProblemText/3]
	tail := letters[len(letters)-maxProblemText*2/3:]
	return string(head) + "…" + string(tail)
}
