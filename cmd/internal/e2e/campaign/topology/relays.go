package topology

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
)

// Relay puts a link between each two nodes, for either to dial. It must come before Convert.
//
// A node has one name for all who dial it. So what listens at that name passes each
// connection to the link of its caller, whose own name is in the TLS hello.
func (c *Cluster) Relay(t testing.TB) {
	for _, to := range c.Nodes {
		to.listen = rig.FreeAddress(t)
		links := map[string]*tatest.Link{}
		for _, from := range c.Nodes {
			link := tatest.NewLink(t, func() string { return to.listen })
			if links[from.Name] = link; from != to {
				from.Links, to.Links = append(from.Links, link), append(to.Links, link)
			}
		}
		listener := check.Must(net.Listen("tcp", to.Name))(t)
		t.Cleanup(func() { listener.Close() })
		go func() {
			for {
				caller, err := listener.Accept()
				if err != nil {
					return
				}
				go switchOver(caller, links)
			}
		}()
	}
}

// switchOver ends with either connection.
func switchOver(caller net.Conn, links map[string]*tatest.Link) {
	defer caller.Close()
	const header = 5 // of a TLS record, which ends with the length of the rest
	var hello bytes.Buffer
	if _, err := io.CopyN(&hello, caller, header); err != nil {
		return
	}
	if _, err := io.CopyN(&hello, caller, int64(binary.BigEndian.Uint16(hello.Bytes()[header-2:]))); err != nil {
		return
	}
	for name, link := range links {
		if !bytes.Contains(hello.Bytes(), []byte(name)) {
			continue
		}
		if onward, err := net.Dial("tcp", link.Address()); err == nil {
			go func() {
				defer onward.Close()
				_, _ = io.Copy(onward, io.MultiReader(&hello, caller)) // Any failure ends the connection.
			}()
			_, _ = io.Copy(caller, onward) // Likewise.
		}
		return
	}
}
