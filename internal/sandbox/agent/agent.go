//go:build linux

// Package agent is process 1 of every container: an init that also runs
// commands and moves files for the host, over the container's standard input
// and output. Any binary that imports it becomes the agent when it is started
// under the agent's name.
//
// It reaps orphans, enforces the limits on time and disk, reads results without following links, and relays the
// broker. As process 1, code inside cannot kill it or reach its descriptors.
//
// It imports protocol and mirror, and report for the version.
package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/sandbox/mirror"
	"github.com/repair-verify/repair-verify/internal/sandbox/protocol"
)

// setupDeadline is how long the agent waits to hear from the host at all.
const setupDeadline = 5 * time.Minute

// Dispatching here rather than in main lets test binaries be agents too.
func init() {
	if len(os.Args) > 0 && path.Base(os.Args[0]) == protocol.AgentName {
		Main()
	}
}

// Main serves the host until it goes, and exits.
func Main() {
	if len(os.Args) == 2 && os.Args[1] != report.Version() && os.Getpid() == 1 {
		fmt.Fprint(os.Stderr, report.Version())
		os.Exit(protocol.ExitOtherVersion)
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, protocol.AgentName+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

type server struct {
	session   *yamux.Session
	host      *hostPipe
	processes *processes
	disk      *diskMeter
	relay     net.Listener
	mirror    *mirror.Mirror
	watcher   watcher
}

func run() error {
	// The agent signals every process that it can see.
	if os.Getpid() != 1 {
		return errors.New("runs only as process 1 of a container; put it beside repair-verify, and run that")
	}
	processes, err := becomeInit()
	if err != nil {
		return err
	}
	host, err := openHostPipe()
	if err != nil {
		return err
	}
	session, err := yamux.Server(host, protocol.SessionConfig(time.Hour))
	if err != nil {
		return err
	}
	s := &server{session: session, host: host, processes: processes}
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return nil //nolint:nilerr // the host has gone, and exiting ends the container
		}
		go s.serve(stream)
	}
}

func (s *server) serve(stream *yamux.Stream) {
	defer stream.Close()
	wire := protocol.NewWire(stream)
	request, err := wire.ReceiveRequest()
	if err != nil {
		return
	}
	result, err := s.handle(wire, request)
	if err != nil {
		result = protocol.Result{Error: fmt.Sprintf("%.2000s", err)}
	}
	_ = wire.SendJSON(protocol.KindResult, result)
}

func (s *server) handle(wire *protocol.Wire, request protocol.Request) (result protocol.Result, err error) {
	switch {
	case request.Setup != nil:
		if result.Unguarded = missingGuards(os.DirFS("/"), request.Setup.Limits); result.Unguarded == nil {
			err = s.setup(*request.Setup)
		}
	case request.Exec != nil:
		return s.exec(wire, *request.Exec)
	case request.Read != nil:
		err = sendFiles(wire, *request.Read)
	case request.Watch != nil:
		s.watcher.watch(request.Watch.Names)
	case request.Changed:
		err = s.watcher.report(wire)
	case request.Remove != nil:
		err = removePaths(request.Remove.Names)
	case request.Unpack != "":
		body := wire.Body()
		err = unpack(request.Unpack, body)
		_, rest := io.Copy(io.Discard, body) // the host reads the result only once it has written all
		err = errors.Join(err, rest)
	case request.Digest != "":
		result.Digest, err = digest(request.Digest)
	case request.Port:
		result.Port = ownPort()
	case request.Missed && s.mirror != nil:
		result.Missed = s.mirror.Missed()
	case request.Signal != "":
		signal := parseSignal(request.Signal)
		s.processes.signalDaemons(signal)
		result.Code = int(signal)
	case request.Detach && s.relay != nil:
		_ = s.relay.Close()
	}
	return result, err
}

// parseSignal reads an image's STOPSIGNAL: a name, with or without SIG, or a number.
func parseSignal(name string) unix.Signal {
	if number, err := strconv.ParseUint(name, 10, 6); err == nil && number > 0 {
		return unix.Signal(number)
	}
	return cmp.Or(unix.SignalNum("SIG"+strings.TrimPrefix(strings.ToUpper(name), "SIG")), unix.SIGTERM)
}

func (s *server) setup(setup protocol.Setup) (err error) {
	s.host.silence.Store(int64(setup.Silence))
	if err := limitFiles(uint64(setup.Disk)); err != nil {
		return err
	}
	for _, dir := range setup.Require {
		if _, err := os.Stat(dir); err != nil {
			return fmt.Errorf("a volume has lost its content: %w", err)
		}
	}
	links := map[uint64]string{}
	for _, folder := range setup.Copies {
		if err := copyTree(folder.From, folder.To, links); err != nil {
			return err
		}
	}
	if len(setup.Copies) > 0 {
		awaitClockTick()
	}
	s.disk = newDiskMeter(setup.Writable, setup.Disk)
	if setup.Mirror != nil {
		return s.startMirror(*setup.Mirror, setup.Relay)
	} else if setup.Relay != "" {
		if s.relay, err = net.Listen("tcp4", setup.Relay); err != nil {
			return err
		}
		go relay(s.relay, s.session)
	}
	return nil
}

// hostPipe is standard input and output. The host pings, so a long silence
// means that it is gone even though the engine holds the pipe open.
type hostPipe struct {
	in, out *os.File
	silence atomic.Int64
}

func openHostPipe() (*hostPipe, error) {
	// Non-blocking descriptors wait in the poller, and so take no thread.
	if err := errors.Join(unix.SetNonblock(0, true), unix.SetNonblock(1, true)); err != nil {
		return nil, err
	}
	pipe := &hostPipe{in: os.NewFile(0, "stdin"), out: os.NewFile(1, "stdout")}
	pipe.silence.Store(int64(setupDeadline))
	return pipe, nil
}

func (h *hostPipe) Read(p []byte) (int, error) {
	deadline := time.AfterFunc(time.Duration(h.silence.Load()), func() { os.Exit(0) })
	defer deadline.Stop()
	return h.in.Read(p)
}

func (h *hostPipe) Write(p []byte) (int, error) { return h.out.Write(p) }

func (h *hostPipe) Close() error { return h.in.Close() }
