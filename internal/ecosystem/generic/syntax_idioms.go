package generic

import "github.com/repair-verify/repair-verify/internal/idiom"

// Idioms implements ecosystem.Ecosystem.
func (Ecosystem) Idioms() idiom.Set {
	return idiom.Set{
		idiom.Assertion: {`assert\w*[!(. ]`, `expect\(`, `should\b`},
		idiom.Chance:    {`\brandom`, `\.pid\b`, `getpid`, `\b[Tt]hread(?:\(|\.sleep|::(?:spawn|sleep))`},
		idiom.Chatter:   {`make(?:\[\d+\])?: (?:Entering|Leaving)`},
		idiom.Timeout:   {`timed out`},
		idiom.Cache:     {".git", ".cache"},
	}
}
