package broker

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
)

// hopHeaders concern one connection, and are not passed on.
var hopHeaders = []string{"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
	"Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// unpacked, as a request's encoding, has the answer compressed on the way and unpacked here.
const unpacked = "repair-verify-unpacked"

// forward answers a proxy request for an absolute URL. Redirects go back to the
// client, whose next request meets the allow-list again.
func (b *Broker) forward(w http.ResponseWriter, r *http.Request) {
	to, ok := endpointOf(r.URL)
	if !ok || r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		http.Error(w, "repair-verify: not an http or https URL", http.StatusBadRequest)
		return
	}
	if rt := b.routeAt(r.URL); rt != nil {
		b.serveRegistry(w, r, rt, r.URL.EscapedPath())
		return
	}
	b.pass(w, r, to)
}

// pass makes a client's request of an allowed host, adding no token.
func (b *Broker) pass(w http.ResponseWriter, r *http.Request, to endpoint) {
	limit, allowed := b.reachOf(to)
	if !allowed {
		b.refuse(w, to)
		return
	}
	request := r.Clone(r.Context())
	request.RequestURI, request.Host, request.URL.User = "", r.URL.Host, nil
	request.Header = endToEnd(r.Header)
	if encodings := r.Header.Get("Accept-Encoding"); encodings == unpacked {
		request.Header.Del("Accept-Encoding")
	} else if strings.Contains(encodings, "gzip") {
		request.Header.Set("Accept-Encoding", "gzip") // the one that examine reads
	} else {
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := b.upstream.roundTrip(request, limit)
	if err != nil {
		b.failed(w, r, r.URL.String(), to, err)
		return
	}
	defer response.Body.Close()
	b.account(r, response)
	maps.Copy(w.Header(), endToEnd(response.Header))
	b.relay(w, r, response, response.Body)
}

func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, name := range append(strings.Split(header.Get("Connection"), ","), hopHeaders...) {
		kept.Del(strings.TrimSpace(name))
	}
	return kept
}

// account records a faulty answer before the client can act on it.
func (b *Broker) account(r *http.Request, response *http.Response) {
	if fault := b.examine(r, response); fault == "" {
		b.recovered(r.URL.String())
	} else if r.Context().Err() == nil {
		to, _ := endpointOf(response.Request.URL)
		b.fault(r.URL.String(), to, fault)
	}
}

// relay sends a response's status and body, and records a body that breaks off.
func (b *Broker) relay(w http.ResponseWriter, r *http.Request, response *http.Response, body io.Reader) {
	key := r.URL.String()
	to, _ := endpointOf(response.Request.URL)
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, body); err != nil {
		if guard, ok := response.Body.(*stallGuard); ok && guard.failure != nil && r.Context().Err() == nil {
			b.fault(key, to, guard.failure)
		}
		panic(http.ErrAbortHandler) // how net/http is told not to end the body as if it were whole
	}
}

// failed answers a request that got no response.
func (b *Broker) failed(w http.ResponseWriter, r *http.Request, key string, to endpoint, err error) {
	if errors.Is(err, errOutOfReach) {
		b.refuse(w, to)
		return
	}
	if r.Context().Err() == nil {
		b.fault(key, to, err)
	}
	http.Error(w, b.scrub(fmt.Sprintf("repair-verify: %s: %v", to.entry(), err)), http.StatusBadGateway)
}
