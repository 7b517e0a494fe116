//go:build linux

// Command repair-verify-agent is process 1 of the containers, for a repair-verify that cannot be so
// itself: one on a Mac, or with an engine of another architecture. It is always used if it lies beside the command,
// links resolved, as repair-verify-agent-linux-ARCH, and must be of the same version. It imports only agent.
package main

import "github.com/repair-verify/repair-verify/internal/sandbox/agent"

func main() { agent.Main() }
