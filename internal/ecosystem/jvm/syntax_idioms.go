package jvm

import (
	"github.com/repair-verify/repair-verify/internal/idiom"
)

// Idioms implements ecosystem.Ecosystem.
func (Ecosystem) Idioms() idiom.Set {
	return idiom.Set{
		idiom.Test:     {`@(?:\w+\.)*(?:` + testAnnotations + `)\b`, `\bvoid test\w*\(\)`},
		idiom.Skip:     {`@(?:\w+\.)*(?:Disabled|Enabled|Ignore)`, `\bassume[A-Z]\w*\(`, `\bSkipException\b`},
		idiom.Chance:   {`\bRandom\b`, `\bExecutors\.`, `\b(?:currentTimeMillis|nanoTime|randomUUID)\(`},
		idiom.Chatter:  {`\[(?:INFO|DEBUG)\]`, `> Task :`, `Download(?:ing|ed) from `},
		idiom.Timeout:  {`\bTimeoutException\b`},
		idiom.Cache:    {".gradle"},
		idiom.Settings: {"junit-platform.properties"},
	}
}
