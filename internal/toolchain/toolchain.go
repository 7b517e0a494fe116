// Package toolchain describes what a project needs of an image. It imports no
// other package of ours.
package toolchain

// Name identifies a language's toolchain.
type Name string

// The toolchains that `auto` and `local` can supply.
const (
	Node   Name = "node"
	Go     Name = "go"
	Python Name = "python"
	Rust   Name = "rust"
)

// Need is what one commit asks for.
type Need struct {
	// Toolchain is empty for a project that we do not recognise.
	Toolchain Name
	// Version is a semver constraint, or empty for any version.
	Version string
	// Source is the file that asks for the version.
	Source string
	// Compiler is set when the project builds C or C++.
	Compiler bool
}
