package report

import "slices"

// Code is the stable name of a kind of reason or note.
type Code string

// Explanation is the manual's entry for a code.
type Explanation struct {
	Code Code
	// Verdict is empty for a note.
	Verdict Verdict
	Meaning string
	Next    string
}

// Explain looks a code up.
func Explain(code Code) (Explanation, bool) {
	if index := rank(code); index >= 0 {
		return explanations[index], true
	}
	return Explanation{}, false
}

// Explanations lists every code, the weightiest first.
func Explanations() []Explanation { return slices.Clone(explanations) }

func rank(code Code) int {
	return slices.IndexFunc(explanations, func(e Explanation) bool { return e.Code == code })
}

var explanations []Explanation

// code defines a code together with its entry, so that none can lack one.
func (v Verdict) code(code Code, meaning, next string) Code {
	explanations = append(explanations, Explanation{code, v, meaning, next})
	return code
}

var note = Verdict("").code

// NotChecked reports whether a note with this code names something that the verdict does not cover.
func (c Code) NotChecked() bool {
	return slices.Contains([]Code{
		CodeChecksLeftOut, CodeJobLeftOut, CodeOtherProject, CodeExcused, CodeWeakerEvidence,
		CodeScriptFailed, CodeRanWithout, CodeCutShort, CodeResultsNotRead, CodeFileNotRead, CodeExperimentCut, CodeUncommitted,
	}, c)
}
