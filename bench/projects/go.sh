setup='{uses: actions/setup-go@v5, with: {go-version-file: go.mod}}'
steps='go test ./...'

start() {
  printf 'module example.test/shop\n\ngo %s\n' "$(go env GOVERSION | tr -d go)" >go.mod
  go get github.com/stretchr/testify/assert@v1.10.0 github.com/google/uuid@v1.6.0
}

module() {
  mkdir -p "part$(($1 % 6))" && cd "part$(($1 % 6))"
  echo "package part
import \"github.com/google/uuid\"
func Label$1(name string) string { return uuid.NewSHA1(uuid.NameSpaceURL, []byte(name+\"$1\")).String() }" >"m$1.go"
  { echo 'package part; import ("testing"; "github.com/stretchr/testify/assert")'
    for t in $(seq 10); do echo "func TestLabel$1x$t(t *testing.T) { assert.Len(t, Label$1(\"$t\"), 36) }"; done
  } >"m$1_test.go"
  cd ..
}

pages() {
  mkdir -p pages
  printf 'package pages\n\n// Attempt %s.\nfunc Count(items, size int) int { return %s }\n' "$2" "$1" >pages/pages.go
  echo 'package pages
import ("testing"; "github.com/stretchr/testify/assert")
func TestRounds(t *testing.T) { assert.Equal(t, 3, Count(21, 10)) }' >pages/pages_test.go
}

slow() { echo 'package part; import ("testing"; "time"); func TestSlow(*testing.T) { time.Sleep(30 * time.Second) }' >part0/slow_test.go; }
