// Package config reads the policy, .github/repair-verify.yml, from the trusted
// commit. The tables in keys.go drive the parser, the published JSON Schema and
// the manual's list of keys. What it knows of each ecosystem
// comes as a Vocabulary. It may import usage and files.
//
// # The file's format
//
// The file may be UTF-8, or UTF-16 with a byte order mark, with either line ending.
// Anchors and << work. A key with no value keeps its default. Variables are a mapping
// or a list of NAME=value, and numbers and booleans in them are kept as typed. A size
// may be written 4g, 4GB or 4GiB, and a duration "10 minutes". An entry of allow-hosts
// is host, host:port, *.suffix or a URL. A service's command, if a string, is split into
// words, and no shell runs it; its data is an absolute path. In applies-to, authors and
// labels match in any case, and a [bot] suffix does not matter. A newer version asks
// for an upgrade of repair-verify.
//
// The limits are 1 MiB, 32 levels of nesting, and 100,000 values or 8 MiB with aliases
// expanded.
//
// A check's name has up to 64 letters, digits, ".", "_" and "-". Its words give the
// default kind: lint, format or a linter's name; types, typecheck or a type checker's;
// build or compile. Any other name, and any with "test" in it, is a test.
package config
