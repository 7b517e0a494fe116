// Package e2e tests the built command from outside, with real git and a real
// engine. It has no code but its tests.
package e2e
