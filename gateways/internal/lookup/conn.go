package lookup

import (
	"bytes"
	"encoding/binary"
	"net"

	"github.com/miekg/dns"
)

// screen gives a reply that settles nothing the code of a server's failure, in
// the low bits of its fourth byte (RFC 1035, section 4.1.1). One that is malformed
// is left for package net to judge, and one that is cut short for it to ask again.
func screen(raw []byte) {
	if reply := new(dns.Msg); reply.Unpack(raw) == nil && !reply.Truncated && !settles(reply) {
		raw[3] = raw[3]&0xf0 | dns.RcodeServerFailure
	}
}

// datagrams screens the replies that come by UDP.
type datagrams struct{ *net.UDPConn }

func (d datagrams) Read(p []byte) (int, error) {
	n, err := d.UDPConn.Read(p)
	screen(p[:n])
	return n, err
}

// stream screens those that come by TCP, each after its length (section 4.2.2).
type stream struct {
	net.Conn
	pending bytes.Reader
}

func (s *stream) Read(p []byte) (int, error) {
	if s.pending.Len() == 0 {
		raw, err := (&dns.Conn{Conn: s.Conn}).ReadMsgHeader(nil)
		if err != nil {
			return 0, err
		}
		screen(raw)
		s.pending.Reset(append(binary.BigEndian.AppendUint16(nil, uint16(len(raw))), raw...))
	}
	return s.pending.Read(p)
}
