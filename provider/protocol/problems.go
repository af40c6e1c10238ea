package protocol

import (
	"context"
	"errors"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// What a refusal may print, whatever the input.
const (
	maxProblems    = 20
	maxProblemText = 900
	maxShownValue  = 200
)

// presentable returns the first problems, short and free of secrets.
func presentable(ctx context.Context, problems []options.Problem) (shown []options.Problem) {
	redact := oplog.Redactor(CallOf(ctx).Secrets())
	for i, problem := range problems {
		if i == maxProblems {
			return append(shown, options.Problem{Property: clip(problem.Property), Reason: fmt.Sprintf("has a further fault; %d are not shown", len(problems)-i)})
		}
		shown = append(shown, options.Problem{Property: clip(problem.Property), Reason: clip(redact(problem.Reason))})
	}
	return shown
}

// clip keeps both ends, since a reason ends with its mend.
func clip(text string) string {
	if letters := []rune(text); len(letters) > maxProblemText {
		return string(letters[:maxProblemText/3]) + "…" + string(letters[len(letters)-maxProblemText*2/3:])
	}
	return text
}

func WarnOf(ctx context.Context, warnings []options.Problem) {
	for _, warning := range presentable(ctx, warnings) {
		p.GetLogger(ctx).Warning(warning.Property + " " + warning.Reason)
	}
}

func CheckFailures(ctx context.Context, problems []options.Problem) (failures []p.CheckFailure) {
	for _, problem := range presentable(ctx, problems) {
		// Pulumi prints the value of a failing property, secret or not. A misplaced key or credential has no mark.
		value, o := CallOf(ctx).Inputs.Get(problem.Property), options.Named(problem.Property)
		if value.HasSecrets() || o != nil && o.Syntax.MayHoldSecrets() || problem.Property == "proxy" || len(fmt.Sprint(Plain(value))) > maxShownValue {
			problem = options.Problem{Reason: problem.Property + ": " + problem.Reason}
		}
		failures = append(failures, p.CheckFailure(problem))
	}
	return failures
}

// withoutSecrets returns the error itself unless it quotes a secret input.
func (c *Call) withoutSecrets(err error) error {
	if err == nil {
		return nil
	}
	if clean := oplog.Redactor(c.Secrets())(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}
