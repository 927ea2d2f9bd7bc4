package mx_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/gateways/mx"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/office"
)

const (
	hostname = "mx.here.example"
	alice    = "alice@here.example"
	// outside is where clients seem to be that come in at the outer door.
	outside = "192.0.2.7"
	note    = "From: Bob <bob@there.example>\r\nSubject: Lunch\r\n\r\nAt noon?\r\n"
)

// stored is a message as the office was given it.
type stored struct {
	from string
	to   []string
	junk bool
	mail string

	vouched bool
}

// split cuts the message after the gateway's Received field.
func (s stored) split() (trace, message string) {
	end := strings.Index(s.mail, "\r\nReceived: from ")
	end += strings.Index(s.mail[end:], ";\r\n\t") + len(";\r\n\t")
	end += strings.Index(s.mail[end:], "\r\n") + len("\r\n")
	return s.mail[:end], s.mail[end:]
}

// desk is an office for here.example that keeps what it is given.
type desk struct {
	mail chan stored
	// opened hears of each Deliver before it reads.
	opened chan struct{}
}

func (*desk) Find(_ context.Context, address string, size int64) (office.Addressee, error) {
	name, ours := strings.CutSuffix(strings.ToLower(address), "@here.example")
	switch {
	case !ours && name != "postmaster":
		return office.Addressee{}, wire.Denied.Errorf("not ours")
	case name == "full" || name == "small" && size > 1000:
		return office.Addressee{}, wire.Full.Errorf("the mailbox is full")
	case name == "all":
		return office.Addressee{Address: address, Inboxes: make([]*target.Access, office.MaxInboxes)}, nil
	case name == "alice" || name == "carol" || name == "postmaster" || name == "small" || name == "disk" || name == "broken":
		return office.Addressee{Address: address}, nil
	}
	return office.Addressee{}, wire.NotFound.Errorf("no such user")
}

func (d *desk) Deliver(_ context.Context, in office.Incoming) (tism.ID, error) {
	d.opened <- struct{}{}
	switch in.To[0].Address {
	case "disk@here.example":
		return tism.ID{}, wire.DiskFull.Errorf("/var/lib/ums is full")
	case "broken@here.example":
		return tism.ID{}, errors.New("/var/lib/ums is gone")
	}
	mail, err := io.ReadAll(in.Mail)
	if err != nil {
		return tism.ID{}, err
	}
	s := stored{from: in.From, junk: in.Junk, vouched: in.Vouched, mail: string(mail)}
	for _, to := range in.To {
		s.to = append(s.to, to.Address)
	}
	d.mail <- s
	return tism.ID{}, nil
}

// gateway is a server with one door for loopback and one that seems to face the internet.
type gateway struct {
	*desk
	t            testing.TB
	server       *mx.Server
	internet     *discovertest.Internet
	inner, outer net.Addr
}

func start(t testing.TB, config mx.Config) *gateway {
	t.Helper()
	g := &gateway{t: t, internet: discovertest.Start(t), desk: &desk{make(chan stored, 500), make(chan struct{}, 500)}}
	if config.Hostname = hostname; config.Office == nil {
		config.Office = g.desk
	}
	finder := discover.New(g.internet.Config())
	config.Resolver, config.Dial = cmp.Or(config.Resolver, finder.Resolver()), finder.DialTrusted
	g.server = mx.New(config)
	inner, outer := listen(t), listen(t)
	g.inner, g.outer = inner.Addr(), outer.Addr()
	served := make(chan error)
	go func() { served <- g.server.Serve(door.Door{Listener: inner, Loopback: true}) }()
	go func() { served <- g.server.Serve(door.Door{Listener: farListener{outer}}) }()
	t.Cleanup(func() {
		if err := errors.Join(g.server.Close(), <-served, <-served); err != nil {
			t.Error(err)
		}
		if len(g.mail) > 0 {
			t.Errorf("%.400q was stored as well", (<-g.mail).mail)
		}
	})
	return g
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

type farListener struct{ net.Listener }

func (l farListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return farConn{conn}, err
}

type farConn struct{ net.Conn }

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(outside), Port: 4321} }

func (g *gateway) hello(at net.Addr) *smtpdtest.Client {
	g.t.Helper()
	c := smtpdtest.Dial(g.t, at)
	c.Do("EHLO out.there.example", "250")
	return c
}

// send gives alice a message, and returns what is stored.
func (g *gateway) send(at net.Addr, message string) stored {
	g.t.Helper()
	c := g.hello(at)
	defer c.Close()
	c.Begin("bob@there.example", alice)
	c.Chunk(message, "250")
	return g.next()
}

// next returns a message that has been stored already.
func (g *gateway) next() stored {
	g.t.Helper()
	if len(g.mail) == 0 {
		g.t.Fatal("nothing was stored")
	}
	return <-g.mail
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.1000q", part, text)
		}
	}
}
