package runners

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/files"
)

// listenForTAP parses a command's standard output as it comes, in case that is the only account.
// end gives the account, or nil if the output was not TAP. It can be repeated.
func listenForTAP(into *results.Account) (output io.Writer, end func() *results.Account) {
	reader, writer := io.Pipe()
	parsed := make(chan *results.Account, 1)
	go func() {
		defer close(parsed)
		// The pipe has no fault to give but its end.
		if isTAP, _ := results.ParseTAP(reader, results.TAPOptions{}, into); isTAP {
			parsed <- into
		}
	}()
	return writer, func() *results.Account {
		writer.Close()
		return <-parsed
	}
}

// fingerprints maps each JUnit file to the hash of its content, or to "unread".
type fingerprints map[string]string

// readReports reads the files that match the request's globs, and lists those that cannot be read.
func (s session) readReports(ctx context.Context, read func(name string, r io.Reader) error) ([]string, error) {
	if len(s.JUnit) == 0 {
		return nil, nil
	}
	request := sandbox.ReadRequest{Dir: sandbox.WorkDir, Skip: []string{".git"}, MaxBytes: maxResultBytes}
	for _, name := range s.installed() {
		request.Skip = append(request.Skip, "**/"+name)
	}
	for _, glob := range s.JUnit {
		request.Globs = append(request.Globs, path.Join(FromRoot(s.Command.Dir), glob))
	}
	return s.box.Read(ctx, request, read)
}

func (s session) fingerprintReports(ctx context.Context) (fingerprints, error) {
	found := fingerprints{}
	refused, err := s.readReports(ctx, func(name string, r io.Reader) error {
		hash := sha256.New()
		_, err := io.Copy(hash, r)
		found[name] = string(hash.Sum(nil))
		return err
	})
	for _, name := range refused {
		found[name] = "unread"
	}
	return found, err
}

// addReports adds to the followed runners' accounts the JUnit files that the command wrote.
// One that was there before, with the same content, is not a result.
func (g *gatherer) addReports(ctx context.Context, old fingerprints, followed []*results.Account) (
	accounts []*results.Account, err error) {
	var now fingerprints
	if len(old) > 0 {
		if now, err = g.fingerprintReports(ctx); err != nil {
			return nil, err
		}
	}
	stale := func(name string) bool { return old[name] != "" && old[name] == now[name] }
	options := results.JUnitOptions{Dir: InBox(g.Command.Dir), OtherFormats: map[string]string{}}
	for _, language := range g.Languages {
		maps.Copy(options.OtherFormats, language.OtherReports)
	}
	refused, err := g.readReports(ctx, func(name string, r io.Reader) error {
		if stale(name) {
			return nil
		}
		account := g.collector.Account("junit")
		accounts, options.File = append(accounts, account), name
		return results.ParseJUnit(r, options, account)
	})
	for _, name := range slices.DeleteFunc(refused, stale) {
		account := g.collector.Account("junit")
		account.Unread(name, fmt.Sprintf("is a link, a special file, unreadable or over %d MiB", maxResultBytes>>20))
		accounts = append(accounts, account)
	}
	return append(followed, results.WithoutEchoes(accounts, followed)...), err
}

// findReports reads each XML file that is not the commit's own, and keeps those that hold tests.
func (g *gatherer) findReports(ctx context.Context) (accounts []*results.Account, names []string, err error) {
	anywhere := g.session
	anywhere.JUnit = []string{"**/*.xml"}
	_, err = anywhere.readReports(ctx, func(name string, r io.Reader) error {
		if files.Exists(g.Files, name) {
			return nil
		}
		account := g.collector.Account("junit")
		err := results.ParseJUnit(r, results.JUnitOptions{File: name, Dir: InBox(g.Command.Dir)}, account)
		if account.Len() > 0 {
			accounts, names = append(accounts, account), append(names, name)
		}
		return err
	})
	return accounts, names, err
}

// forgetReports removes the reports that a round wrote, so that the next may write the same again.
func (r *rerun) forgetReports(ctx context.Context, round Outcome) error {
	written, err := r.fingerprintReports(ctx)
	maps.DeleteFunc(written, func(name, hash string) bool { return r.reports[name] == hash })
	names := slices.AppendSeq(round.found, maps.Keys(written))
	if err != nil || len(names) == 0 {
		return err
	}
	return r.box.Remove(ctx, names...)
}
