package agent

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// Request opens a stream from the host. Exactly one field is set.
type Request struct {
	Setup   *Setup
	Exec    *Exec
	Read    *Read
	Watch   *Paths
	Remove  *Paths
	Unpack  string // the folder that the tar in the following frames goes to
	Digest  string // the folder to describe
	Signal  int    // for the running daemons
	Changed bool
	Detach  bool
	Port    bool
}

// Setup is the first request.
type Setup struct {
	Require  []string      // folders that must exist
	Copies   []Copy        // made before the disk limit starts to count
	Writable []string      // folders that count toward Disk
	Disk     int64         // bytes
	Relay    string        // the address to relay to the host, or ""
	Silence  time.Duration // how long the host may be silent before the agent exits
}

// Copy names a folder to copy, if it exists.
type Copy struct{ From, To string }

// Exec runs a command.
type Exec struct {
	Args, Env    []string
	Dir          string
	Timeout      time.Duration // zero is none
	Stdin        bool
	OneOutput    bool // standard error shares standard output's pipe
	KeepChildren bool
	Daemon       bool
	Terminal     *Window
}

// Window is a terminal's size.
type Window struct{ Rows, Columns uint16 }

// Read asks for the regular files under Dir that match Globs.
type Read struct {
	Dir                string
	Globs, Skip        []string
	MaxBytes, MaxTotal int64
	MaxFiles           int
}

// Paths are absolute paths in the container.
type Paths struct{ Names []string }

// Result ends a stream.
type Result struct {
	Error    string
	Code     int
	Limit    string
	Duration time.Duration
	Digest   string
	Port     uint16
}

// The limits that a Result names, by their policy keys.
const (
	LimitTimeout = "timeout"
	LimitMemory  = "memory"
	LimitPids    = "pids"
	LimitDisk    = "disk"
)

// Kind says what a frame holds.
type Kind byte

// The kinds of frame.
const (
	kindRequest   Kind = iota + 1
	KindResult         // a Result
	KindData           // input, standard output or file content
	KindStderr         // standard error
	KindEnd            // the end of the input, or of a file
	KindResize         // a Window
	KindFile           // the name of the file whose content follows
	KindRefused        // the name of a file that Read will not send
	KindChanged        // a watched path that differs
	KindRewritten      // a watched path that was written but is the same
)

const (
	maxFrame   = 64 << 10
	maxRequest = 256 << 20 // only the host sends these
	headerSize = 5
)

// Wire frames one stream. Sending is safe for concurrent use; receiving is not.
type Wire struct {
	stream  io.ReadWriter
	sending sync.Mutex
	out, in []byte
}

// NewWire frames stream.
func NewWire(stream io.ReadWriter) *Wire { return &Wire{stream: stream} }

// Send writes one frame.
func (w *Wire) Send(kind Kind, payload []byte) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	w.out = binary.BigEndian.AppendUint32(append(w.out[:0], byte(kind)), uint32(len(payload)))
	w.out = append(w.out, payload...)
	_, err := w.stream.Write(w.out)
	return err
}

// SendJSON writes v as one frame.
func (w *Wire) SendJSON(kind Kind, v any) error {
	payload, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return w.Send(kind, payload)
}

// SendRequest uses gob, since JSON would alter names that are not UTF-8.
func (w *Wire) SendRequest(request Request) error {
	var payload bytes.Buffer
	if err := gob.NewEncoder(&payload).Encode(request); err != nil {
		return err
	}
	return w.Send(kindRequest, payload.Bytes())
}

func (w *Wire) receiveRequest() (request Request, err error) {
	_, payload, err := w.receive(maxRequest)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(payload)).Decode(&request)
	}
	return request, err
}

// Receive reads one frame of bounded size. Its payload is valid until the next call.
func (w *Wire) Receive() (Kind, []byte, error) { return w.receive(maxFrame) }

func (w *Wire) receive(limit uint32) (Kind, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(w.stream, header[:]); err != nil {
		return 0, nil, unexpected(err)
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > limit {
		return 0, nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, limit)
	}
	if cap(w.in) < int(size) {
		w.in = make([]byte, size)
	}
	_, err := io.ReadFull(w.stream, w.in[:size])
	return Kind(header[0]), w.in[:size], unexpected(err)
}

// unexpected keeps a broken stream from passing for the end of a file.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Writer sends what is written to it as frames of one kind.
func (w *Wire) Writer(kind Kind) io.Writer { return frameWriter{w, kind} }

type frameWriter struct {
	wire *Wire
	kind Kind
}

func (f frameWriter) Write(p []byte) (written int, err error) {
	for written < len(p) {
		chunk := p[written:min(len(p), written+maxFrame)]
		if err := f.wire.Send(f.kind, chunk); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// Body reads data frames up to the next KindEnd.
func (w *Wire) Body() io.Reader { return &bodyReader{wire: w} }

type bodyReader struct {
	wire *Wire
	rest []byte
	err  error
}

func (b *bodyReader) Read(p []byte) (int, error) {
	for len(b.rest) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		switch kind, payload, err := b.wire.Receive(); {
		case err != nil:
			b.err = err
		case kind == KindData:
			b.rest = payload
		case kind == KindEnd:
			b.err = io.EOF
		default:
			b.err = fmt.Errorf("a frame of kind %d interrupts a file", kind)
		}
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

// SessionConfig is the multiplexer's set-up for both ends, which keep their own deadlines.
func SessionConfig(writeTimeout time.Duration) *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = writeTimeout
	config.StreamOpenTimeout = 0
	config.StreamCloseTimeout = 0
	config.MaxStreamWindowSize = 1 << 20
	config.LogOutput = io.Discard
	return config
}
