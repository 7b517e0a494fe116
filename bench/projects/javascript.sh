setup='uses: actions/setup-node@v4'
steps='npm ci
npm test'

start() {
  echo node_modules >.gitignore
  echo '{"name": "shop", "scripts": {"test": "jest"},
  "dependencies": {"lodash": "4.17.21"}, "devDependencies": {"jest": "29.7.0"}}' >package.json
  npm install --package-lock-only --ignore-scripts --omit-lockfile-registry-resolved=false
  mkdir src test
}

module() {
  echo "exports.label = (name) => require('lodash/padStart')(name + $1, 36);" >"src/m$1.js"
  { echo "const { label } = require('../src/m$1');"
    for t in $(seq 10); do echo "test('labels $t', () => expect(label('$t')).toHaveLength(36));"; done
  } >"test/m$1.test.js"
}

pages() {
  printf '// Attempt %s.\nexports.count = (items, size) => Math.floor(%s);\n' "$2" "$1" >src/pages.js
  echo "const { count } = require('../src/pages');
test('rounds', () => expect(count(21, 10)).toBe(3));" >test/pages.test.js
}

slow() { echo "test('waits', () => new Promise((done) => setTimeout(done, 30000)), 60000);" >test/slow.test.js; }
