package config

import (
	_ "crypto/sha256" // lets reference accept images pinned by digest
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

// syntax is a kind of name, and the words that explain it.
type syntax struct {
	pattern    *regexp.Regexp
	what, cure string
}

var (
	checkName = syntax{
		regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`), "a check's name, which becomes a file name",
		`use up to 64 letters, digits, ".", "_" and "-", starting with a letter or digit`,
	}
	serviceName = syntax{
		regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?$`), "a service's name, which becomes a host name",
		`use up to 63 letters, digits, ".", "_" and "-", starting with a letter`,
	}
	plainName = syntax{
		regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`), "a name", `use letters, digits, ".", "_" and "-"`,
	}
	variableName = syntax{
		regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.:-]*$`), "a variable's name", `use letters, digits and "_"`,
	}
	hostName = syntax{
		regexp.MustCompile(`^((\*\.)?[A-Za-z0-9]([A-Za-z0-9._-]{0,251}[A-Za-z0-9])?|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$`),
		"a host", "write host, host:port, *.suffix or a URL",
	}
	scopeName = syntax{
		regexp.MustCompile(`^@?[A-Za-z0-9][A-Za-z0-9._~/*-]*$`), "a scope", "write an npm scope such as @acme, or a Go module prefix",
	}
)

func (s syntax) parse(text string) (string, error) {
	if !s.pattern.MatchString(text) {
		return "", fmt.Errorf("%s cannot be %s; %s", quote(text), s.what, s.cure)
	}
	return text, nil
}

func (s syntax) schema() schema { return schema{"type": "string", "pattern": s.pattern.String()} }

func (s syntax) form() form[string] { return word(s.schema(), s.parse) }

var (
	imageName   = word(stringSchema, parseImage)
	registryURL = word(schema{"type": "string", "pattern": "^(sparse\\+)?https?://"}, func(text string) (string, error) {
		// Cargo's own settings spell an HTTP index with this prefix.
		return parseURL(strings.TrimPrefix(text, "sparse+"))
	})
	host = word(stringSchema, func(text string) (string, error) {
		if strings.Contains(text, "://") {
			return parseURL(text)
		}
		return hostName.parse(strings.ToLower(text))
	})
	// The value is not echoed, since the likely mistake is to paste the token itself.
	tokenVariable = word(variableName.schema(), func(text string) (string, error) {
		if !variableName.pattern.MatchString(text) {
			return "", errors.New("this is not a variable's name; write the name alone, such as NPM_TOKEN, and never the token")
		}
		return text, nil
	})
)

func parseImage(text string) (string, error) {
	if _, err := reference.ParseAnyReference(text); err != nil {
		return "", fmt.Errorf("%s is not an image; write auto, local or a lower-case name such as node:22", quote(text))
	}
	return text, nil
}

func parseURL(text string) (string, error) {
	parsed, err := url.Parse(text)
	switch {
	case err == nil && (parsed.User != nil || parsed.RawQuery != ""):
		return "", errors.New("the URL holds credentials or a query; remove them, and name a token with token-env under registries")
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || !hostName.pattern.MatchString(parsed.Host):
		return "", fmt.Errorf("%s is not a URL; write one such as https://packages.example.com/npm", quote(text[strings.LastIndex(text, "@")+1:]))
	}
	return text, nil
}
