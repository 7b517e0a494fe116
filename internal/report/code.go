package report

// Code is the stable name of a kind of reason or note.
type Code string
