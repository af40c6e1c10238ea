//go:build runner

package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// TestMain runs the example as an inline program: run up|preview|destroy STACK, in its folder.
// This file is copied beside the example, because a main package can't be imported.
func TestMain(*testing.M) {
	changes, err := run(context.Background(), os.Args[1], os.Args[2])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(changes)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, operation, name string) (changes any, err error) {
	stack, err := auto.SelectStackInlineSource(ctx, name, "minikube-go", program, auto.WorkDir("."))
	if err != nil {
		return nil, err
	}
	switch operation {
	case "preview":
		result, err := stack.Preview(ctx)
		return result.ChangeSummary, err
	case "up":
		result, err := stack.Up(ctx)
		return result.Summary.ResourceChanges, err
	}
	result, err := stack.Destroy(ctx)
	return result.Summary.ResourceChanges, err
}
