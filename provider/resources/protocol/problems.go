package protocol

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// What a refusal may print, whatever the input.
const (
	maxProblems    = 20
	maxProblemText = 900
	maxShownValue  = 200
)

// clip keeps both ends, since a reason ends with its mend.
func clip(text string) string {
	if letters := []rune(text); len(letters) > maxProblemText {
		return string(letters[:maxProblemText/3]) + "…" + string(letters[len(letters)-maxProblemText*2/3:])
	}
	return text
}

// presentable returns the first problems, short and free of secrets.
func (c *Call) presentable(problems []options.Problem) (shown []options.Problem) {
	if len(problems) == 0 {
		return nil
	}
	redact := c.redactor()
	for i, problem := range problems {
		if i == maxProblems {
			reason := fmt.Sprintf("has a further fault; %d are not shown", len(problems)-i)
			return append(shown, options.Problem{Property: clip(problem.Property), Reason: reason})
		}
		shown = append(shown, options.Problem{Property: clip(problem.Property), Reason: clip(redact(problem.Reason))})
	}
	return shown
}

// WarnOf shows the warnings of a check.
func WarnOf(ctx context.Context, warnings []options.Problem) {
	for _, warning := range CallOf(ctx).presentable(warnings) {
		Log(ctx).Warning(warning.Property + " " + warning.Reason)
	}
}

// CheckFailures returns the problems as a Check reports them.
func CheckFailures(_ context.Context, problems []options.Problem) (failures []p.CheckFailure) {
	for _, problem := range problems {
		failures = append(failures, p.CheckFailure(problem))
	}
	return failures
}

// presentableFailures prepares the failures of a check for Pulumi, whether we or infer found them.
func (c *Call) presentableFailures(failures []p.CheckFailure) (shown []p.CheckFailure) {
	var problems []options.Problem
	for _, failure := range failures {
		problems = append(problems, options.Problem(failure))
	}
	for _, problem := range c.presentable(problems) {
		// Pulumi prints the value of a failing property, secret or not.
		if !c.mayPrint(problem.Property) {
			problem = options.Problem{Reason: problem.Property + ": " + problem.Reason}
		}
		shown = append(shown, p.CheckFailure(problem))
	}
	return shown
}

func (c *Call) mayPrint(input string) bool {
	// A misplaced key or credential has no mark.
	if o := options.Named(input); o != nil && o.Syntax.MayHoldSecrets() || input == "proxy" {
		return false
	}
	value := c.Inputs.Get(input)
	return !value.HasSecrets() && len(fmt.Sprint(Plain(value))) <= maxShownValue
}
