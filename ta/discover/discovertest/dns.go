package discovertest

import (
	"net"
	"strings"

	"github.com/miekg/dns"

	"example.org/ums/keys"
)

const srvPrefix = "_ums._tcp."

// startDNS returns the HOST:PORT of a server that speaks both UDP and TCP.
func (i *Internet) startDNS() string {
	i.t.Helper()
	udp, tcp, err := listenOnBoth()
	if err != nil {
		i.t.Fatalf("starting the name server: %v", err)
	}
	i.runDNS(&dns.Server{PacketConn: udp})
	i.runDNS(&dns.Server{Listener: tcp})
	return tcp.Addr().String()
}

// listenOnBoth tries several ports, as one free for TCP may be taken for UDP.
func listenOnBoth() (udp net.PacketConn, tcp net.Listener, err error) {
	for range 20 {
		if tcp, err = net.Listen("tcp", anyPort); err != nil {
			return nil, nil, err
		}
		if udp, err = net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			return udp, tcp, nil
		}
		tcp.Close()
	}
	return nil, nil, err
}

// runDNS waits for server to start, since it cannot be shut down before then.
func (i *Internet) runDNS(server *dns.Server) {
	i.t.Helper()
	started, stopped := make(chan struct{}), make(chan error, 1)
	server.Handler = dns.HandlerFunc(i.serveDNS)
	server.NotifyStartedFunc = func() { close(started) }
	go func() { stopped <- server.ActivateAndServe() }()
	select {
	case <-started:
	case err := <-stopped:
		i.t.Fatalf("starting the name server: %v", err)
	}
	i.t.Cleanup(func() {
		if err := server.Shutdown(); err != nil {
			i.t.Errorf("stopping the name server: %v", err)
		}
	})
}

func (i *Internet) serveDNS(w dns.ResponseWriter, query *dns.Msg) {
	if len(query.Question) != 1 {
		failWith(dns.RcodeFormatError).ServeDNS(w, query)
		return
	}
	name := strings.TrimSuffix(strings.ToLower(query.Question[0].Name), ".")
	i.authorityOn(name, query.Question[0].Qtype).ServeDNS(w, query)
}

// authorityOn returns what answers a question. A test's own handler comes
// first, then the records that it added, then those of a published domain.
func (i *Internet) authorityOn(name string, kind uint16) dns.Handler {
	i.mu.Lock()
	defer i.mu.Unlock()
	zone := i.zones[keys.Domain(strings.TrimPrefix(name, srvPrefix))]
	_, published := zone.(publishedZone)
	added, exists := i.records[keys.Domain(name)]
	answer := added.ofKind(kind)
	switch {
	case zone != nil && (!published || len(answer) == 0):
		return zone
	case exists:
		return answer
	default:
		return failWith(dns.RcodeNameError)
	}
}

// failWith answers every question with one response code.
type failWith int

func (rcode failWith) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	respond(w, query, int(rcode))
}

// publishedZone holds a domain's SRV and A records.
type publishedZone struct {
	domain keys.Domain
	port   uint16
}

func (z publishedZone) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	asked, host := query.Question[0], string(z.domain)+"."
	header := dns.RR_Header{Name: asked.Name, Rrtype: asked.Qtype, Class: dns.ClassINET}
	switch {
	case asked.Qtype == dns.TypeSRV && strings.EqualFold(asked.Name, srvPrefix+host):
		respond(w, query, dns.RcodeSuccess, &dns.SRV{Hdr: header, Port: z.port, Target: host})
	case asked.Qtype == dns.TypeA && strings.EqualFold(asked.Name, host):
		respond(w, query, dns.RcodeSuccess, &dns.A{Hdr: header, A: net.IPv4(127, 0, 0, 1)})
	default:
		respond(w, query, dns.RcodeSuccess)
	}
}

func respond(w dns.ResponseWriter, query *dns.Msg, rcode int, answer ...dns.RR) {
	reply := new(dns.Msg).SetRcode(query, rcode)
	reply.RecursionAvailable = true
	reply.Compress = true
	reply.Answer = answer
	if w.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = w.WriteMsg(reply) // A client that has left needs no answer.
}
