// Package broker is an install's only way out of its container: a proxy to the
// allowed hosts, and a reverse proxy that keeps registries' tokens to itself.
// It may import authority, and sandbox for the address at which containers see it.
//
// As of a moment, it hides later versions, with these exceptions. npm takes a later one if no
// earlier one fits. Yarn classic and bun heed only the dist-tags. A package that did not exist yet
// is served as it is. A commit newer than the moment may be resolved as of its own time, with a note.
package broker

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/authority"
)

const (
	// stallTimeout is how long a host may stay silent.
	stallTimeout = 60 * time.Second
	// maxRecords bounds Refused and Faults, which repository code can fill.
	maxRecords     = 100
	maxRecordBytes = 400
	maxHeaderBytes = 64 << 10
	// maxRedirectRecords allows one for each package of a large project.
	maxRedirectRecords = 10000
)

// Options says what a broker may reach.
type Options struct {
	// Hosts holds entries of the form host, host:port, *.suffix or a URL. The
	// port is 443 unless the entry gives another.
	Hosts      []string
	Registries []Registry
	// Documents say what the registries serve besides archives. Any other answer is a fault.
	Documents []Document
	// Protocols are those of the ecosystems that may be reached.
	Protocols []Protocol
	// Authority, if set, lets the broker examine answers inside tunnels too. Clients must trust it.
	Authority *authority.Authority
	// Thorough examines large answers to their end, which takes memory and time.
	Thorough bool
	// AsOf, if set, is the moment that Documents with a Dating are rewound to. Inside tunnels that takes an Authority.
	AsOf time.Time
}

// Broker serves any number of connections at once.
type Broker struct {
	ctx      context.Context
	stop     context.CancelFunc
	upstream *upstream

	authority *authority.Authority
	protocol  Protocol
	documents []Document
	depth     int
	asOf      time.Time
	rewrites  chan struct{}

	mu      sync.Mutex
	allowed allowList
	routes  []*route
	refused map[string]string
	faults  map[string]string
	undated map[string]string
	// redirects maps where a client was sent to what it had asked for.
	redirects map[string]string
}

// New returns a broker that uses the host's proxy variables and trusted roots.
func New(options Options) *Broker {
	protocol := Join(options.Protocols...)
	b := &Broker{
		upstream: newUpstream(options.Protocols), authority: options.Authority, depth: glanceBytes,
		protocol: protocol, documents: append(slices.Clone(options.Documents), protocol.archives()),
		allowed: allowList{}, refused: map[string]string{}, faults: map[string]string{}, redirects: map[string]string{},
		asOf: options.AsOf.UTC(), rewrites: make(chan struct{}, maxRewrites), undated: map[string]string{},
	}
	if options.Thorough {
		b.depth = thoroughBytes
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	b.Allow(options.Hosts...)
	for _, registry := range options.Registries {
		b.AddRegistry(registry)
	}
	return b
}

// Allow adds hosts in the forms of Options.Hosts. An unreadable entry allows nothing.
func (b *Broker) Allow(hosts ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, host := range hosts {
		b.allowed.add(host)
	}
}

// Refused lists the hosts that were asked for and are not allowed, in the form
// that would allow them.
func (b *Broker) Refused() []string { return b.list(b.refused) }

// Faults lists what went wrong upstream: hosts that could not be reached, stalled,
// failed, denied access or served the wrong thing. A request that later succeeds is struck off.
func (b *Broker) Faults() []string { return b.list(b.faults) }

// Close ends every connection.
func (b *Broker) Close() {
	b.stop()
	b.upstream.close()
}

// Serve speaks HTTP on conn until either side closes it.
func (b *Broker) Serve(conn net.Conn) { b.serve(conn, http.HandlerFunc(b.handle)) }

func (b *Broker) serve(conn net.Conn, handler http.Handler) {
	listener := newSingleListener(conn)
	defer context.AfterFunc(b.ctx, func() { listener.conn.Close() })()
	server := &http.Server{
		Handler:        handler,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       log.New(io.Discard, "", 0),
		BaseContext:    func(net.Listener) context.Context { return b.ctx },
	}
	_ = server.Serve(listener)
}

func (b *Broker) handle(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect:
		b.connect(w, r)
	case isForBroker(r):
		b.rewinding(w, r, b.serveRoute)
	default:
		b.rewinding(w, r, b.forward)
	}
}

func isForBroker(r *http.Request) bool {
	return r.URL.Host == "" || r.URL.Host == sandbox.BrokerAddress
}

func (b *Broker) reachOf(to endpoint) (reach, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.allowed.reachOf(to)
}

func (b *Broker) refuse(w http.ResponseWriter, to endpoint) {
	b.record(b.refused, to.entry(), to.entry())
	http.Error(w, fmt.Sprintf("repair-verify: host %q is not allowed; add it to allow-hosts in the policy", to.entry()),
		http.StatusForbidden)
}

// fault records a failure of the request that key identifies.
func (b *Broker) fault(key string, to endpoint, what any) {
	if b.ctx.Err() == nil {
		b.record(b.faults, key, fmt.Sprintf("%s: %v", to.entry(), what))
	}
}

func (b *Broker) recovered(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.faults, key)
}

func (b *Broker) record(records map[string]string, key, text string) {
	text = b.scrub(text)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(records) < maxRecords {
		records[key] = strings.ToValidUTF8(text[:min(len(text), maxRecordBytes)], "")
	}
}

func (b *Broker) list(records map[string]string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(records)))
}

// Endpoints lists, as host:port, all that may be reached. A leading dot stands for any subdomain.
func (b *Broker) Endpoints() []string {
	var all []string
	for to := range b.allowed {
		all = append(all, to.String())
	}
	for _, rt := range b.routes {
		all = append(all, rt.at.String())
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
