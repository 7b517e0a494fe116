// Package git reads a user's repository without changing it and without
// checking anything out: it resolves revisions, fetches what a clone lacks,
// diffs commits, and offers each commit as a file system and as a tar stream.
// Uncommitted work becomes a commit of ours, so that later stages know one kind of repair.
//
// The work happens in a private bare repository that borrows the user's
// objects, so none of their hooks, filters, replace refs or settings apply,
// and fetches leave their refs alone.
// Objects are read through the git command, version 2.31 or later, because it
// reports a missing subtree as an error and reads every repository format.
// go-git's object types hold SHA-1 hashes only, and its line diff takes
// quadratic time, so it serves here only to read .gitmodules.
//
// Of our packages it may import only files, parallel, tail and usage.
package git
