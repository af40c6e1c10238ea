// Package step strings the parts of an operation together.
package step

import "context"

// Step is one part of an operation.
type Step = func(context.Context) error

// Run runs the steps until one fails.
func Run(ctx context.Context, steps ...Step) error {
	for _, next := range steps {
		if err := next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// All makes one step of the steps.
func All(steps ...Step) Step { return If(true, steps...) }

// If makes one step of the steps, which does nothing unless it is needed.
func If(needed bool, steps ...Step) Step { return When(func() bool { return needed }, steps...) }

// When is If, for a condition that earlier steps can change.
func When(needed func() bool, steps ...Step) Step {
	return func(ctx context.Context) error {
		if !needed() {
			return nil
		}
		return Run(ctx, steps...)
	}
}

// On makes a step of work on a subject.
func On[T any](subject T, work func(context.Context, T) error) Step {
	return func(ctx context.Context) error { return work(ctx, subject) }
}

// Local makes a step of work on local files, which can't be cancelled.
func Local(work func() error) Step { return func(context.Context) error { return work() } }

// Result is a step whose outcome is known. err may be nil.
func Result(err error) Step { return func(context.Context) error { return err } }
