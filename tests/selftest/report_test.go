package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheReportHoldsNothingOfTheUsersOwn(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	failure := errors.New(
		"via http://me:p@ss@proxy.test | in /home/me/x/log and /home/me/.kube with " + strings.Repeat("Qk",
			20) + "\nmore",
	)
	printed := report(nil, []row{{step: "Create", ran: true, failure: failure}, {step: "Stop"}}, "/home/me/x")
	require.Contains(
		t,
		printed,
		`| Create | **failed**: via http://[hidden]proxy.test \| in SCRATCH/log and ~/.kube with [hidden] | 0 |`+
			"\n| Stop | not run | |",
	)
}
