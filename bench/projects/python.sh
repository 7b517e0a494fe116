setup='uses: actions/setup-python@v5'
steps='pip install -r requirements.txt
python -m pytest'

start() {
  printf '%s\n' pytest==8.3.4 pydantic==2.10.4 requests==2.32.3 >requirements.txt
  mkdir shop tests && touch shop/__init__.py
}

module() {
  printf 'import pydantic\n\n\nclass Label(pydantic.BaseModel):\n    size: int = %s\n' "$1" >"shop/m$1.py"
  { echo "from shop.m$1 import Label"
    for t in $(seq 10); do printf '\n\ndef test_reads_%s() -> None:\n    assert Label(size="%s").size == %s\n' "$t" "$t" "$t"; done
  } >"tests/test_m$1.py"
}

pages() {
  printf '# Attempt %s.\ndef count(items: int, size: int) -> int:\n    return int(%s)\n' "$2" "$1" >shop/pages.py
  printf 'from shop.pages import count\n\n\ndef test_rounds() -> None:\n    assert count(21, 10) == 3\n' >tests/test_pages.py
}

slow() { printf 'import time\n\n\ndef test_waits() -> None:\n    time.sleep(30)\n' >tests/test_a_slow.py; }
