// Package judge is the verdict as a pure function of the evidence. It runs
// nothing and reads nothing. Of our packages it imports config, report and
// results.
//
// # Who is blamed
//
// The verdicts failed and rejected mean that the repair is at fault. What we lack
// is an error, and is never the failure that a repair is credited with.
//
//   - An install that fails twice, and whose output shows a fault of the commit,
//     gives failed on the repair, and is a reproduced failure on the base.
//   - A registry that refuses us, fails or gives a wrong answer, and an install
//     that fails with no known cause, give error on either commit. So does an
//     install that fails on the base and passes on the repair with the same manifests.
//   - A project that we cannot install, or that the policy does not let us, gives
//     error on the repair, and needs-review on the base alone.
//   - The same holds when every failure points at a missing program, the network,
//     an LFS file, git history, or what an install script would download. But the
//     repair stays to blame for a test that passed on the base, and for a missing
//     program that its diff names.
//   - A base that is red only through a limit other than time, a refused host or
//     the missing network gives sandbox-failure.
//   - A test that the repair breaks in a project that it does not touch gives failed.
//
// # Lifecycle scripts
//
// A dependency's script that fails on both commits, or any that wants the network,
// is a note, and the tests go on. The project's own script is red if the repair
// breaks it, or if it fails with a compiler's error on either commit. If it fails
// on both for another cause, the repair is held. Silencing it is no fix.
//
// # Following a test
//
// Tests are followed from run to run by file, name and occurrence. A test is not
// lost if it moved to another file, if its name holds a time or id that changes, or
// if it was renamed and still has every call and value that it had. Where several
// tests share a name and one goes, the one that failed is taken to have gone. A test
// file with no named tests counts as one test. A fixed test that passes only when its
// runner tries again, as with Surefire's flakyFailure, is flaky.
//
// The canary goes into each fixed test's own file (in Go, its package; at most 20).
// After a build or lint fix it goes into a test file that loads the changed source.
//
// # Edits to tests that are verified
//
// Tests follow the source when they are the same, token for token, but for a name or
// an import that the red run missed and that one of the last 32 commits renamed or
// moved. A Go test's message may change too, and a line that a compiler calls unused
// may go.
//
// Tests are tidied, or added, when a lint step or a coverage gate needs the edit,
// every assertion and value stays, no comment silences a check, old tests branch no
// more than before, and new ones assert something. The edited suites must also pass
// as they were.
//
// An assertion that is removed, loosened or put out of reach is weakened. One whose
// values move to a table or a helper is not.
package judge
